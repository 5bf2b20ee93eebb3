# Only the program `extend` can load this, since it brings the pass and the guard.
target: extended
stages:
  - name: lower
    rules: [rules.yaml]
    passes:
      - acme.narrow-concats: {most_inputs: 2}
