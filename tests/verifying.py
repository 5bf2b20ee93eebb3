"""What the tests of verifying have in common."""

import json

RELU = "(float[N,3] x) => (float[N,3] y) { y = Relu(x) }"


def verify(work, first, second, *flags):
    run = work.run(
        "verify", work.save(first, "a.onnx"), work.save(second, "b.onnx"), "--json", *flags
    )
    assert run.returncode != 2, run.stderr
    found = json.loads(run.stdout)
    assert run.returncode == (0 if found["verdict"] == "agree" else 1)
    return found


def verify_rules(work, model, rules, *flags):
    """Rewrites with nothing but these rules, which are the items of a YAML list."""
    flags = ["--target", "none", "--rules", work.write("rules.yaml", f"rules: [{rules}]"), *flags]
    run = work.run("rewrite", work.save(model), "--dry-run", "--verify", "--json", *flags)
    assert run.returncode != 2, run.stderr
    found = json.loads(run.stdout)["verification"]
    assert run.returncode == (0 if found["verdict"] == "agree" else 1)
    return found
