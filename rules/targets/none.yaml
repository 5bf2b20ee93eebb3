version: 1
target: none
why: Does nothing, so that a model is only converted, or only your own rules run.
stages: []
