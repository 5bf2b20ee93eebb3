add_executable(bench-rank-analysis EXCLUDE_FROM_ALL rank_analysis.cc)
target_link_libraries(bench-rank-analysis PRIVATE regraft_common regraft_engine)
