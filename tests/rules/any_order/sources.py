"""The two sources of cases: graphs grown from random steps, and the rules' own examples."""

import contextlib

from harness import parse
from rules.any_order import indexing, motifs, steps
from rules.any_order.builder import Builder, require
from rules.any_order.cases import Unfit, make_case, side_by_side
from rules.any_order.library import RULES
from rules.any_order.mutations import make_square, move_to_opset, mutate

OPSETS = [9, 10, 11, 12, 13, 13, 14, 15, 16, 17, 17, 18, 18, 19, 20, 21, 21, 22]
OPSETS += [23] * 5 + [24] * 2
TYPES = ["float32"] * 10 + ["float16", "float16", "float64", "int32", "int64", "bool"]
IMAGES = [["N", 4, 4, 4], [1, 2, 5, 4], [2, 3, 3, 3], ["N", 4, "S", 3], ["N", 2, 6], [1, 4, 1, 1]]
TOKENS = [["N", "S", 4], ["N", "S", 6], [2, 3, 4], [1, "S", 4], [4, 4, 4], ["N", 3, 4]]
OTHERS = [["N", 4], [3, 3], [4, 1], ["N", "S"], [4], ["N"], [], [2, 1, "S", 1], [1, 2, 3, 2, 2]]
AFFINE = [steps.scale_or_shift, steps.scale_or_shift, steps.batch_norm, steps.transpose]

# The shapes that a chain starts from, and the steps that it is made of.
THEMES = [
    (IMAGES + TOKENS + OTHERS, steps.ELEMENTWISE),
    (IMAGES + TOKENS + OTHERS, steps.MOVEMENT),
    (IMAGES + TOKENS + OTHERS, steps.MOVEMENT + steps.REDUCING + steps.ELEMENTWISE),
    (IMAGES + TOKENS + OTHERS, motifs.SIBLINGS + steps.MOVEMENT),
    (IMAGES + TOKENS + OTHERS, motifs.ACTIVATIONS + motifs.NORMS + AFFINE),
    (IMAGES + TOKENS + OTHERS, motifs.SANDWICHES),
    (IMAGES + TOKENS + OTHERS, [*steps.LAYERS, *AFFINE, steps.pad, steps.reshape]),
    (IMAGES, [motifs.layer_among_affines, steps.clamp, steps.conv]),
    (TOKENS, motifs.TRANSFORMER),
    (TOKENS, [*motifs.TRANSFORMER, motifs.between_reshapes, motifs.layer_or_rms_norm]),
]
INDEXING = [(IMAGES + TOKENS, indexing.STEPS)]
MOST_NODES = 14
EXAMPLES = [(rule, example) for rule in RULES for example in rule.text.get("examples", [])]


def grow_chain(rng, opset, themes):
    """Of only a few kinds of step, so that those that a rule looks for do meet."""
    shapes, theme = rng.choice(themes)
    kinds = rng.choices(theme, k=rng.randint(2, 4))
    g = Builder(rng, opset)
    values = [g.input(rng.choice(shapes), rng.choice(TYPES))]
    for _ in range(rng.randint(3, 9)):
        if len(g.nodes) < MOST_NODES:
            with contextlib.suppress(Unfit):
                values.append(rng.choice(kinds)(g, values[-1]))
    require(len(values) > 1)
    model = g.model([values[-1], *(value for value in values[1:] if g.chance(0.1))])
    return mutate(rng, make_case(model, rng), rng.choice([0, 0, 1, 2]))


def mutate_example(rng, opset, rule, example):
    model = parse(example["given"], opset=example.get("opset", rule.example_opset))
    require(len(model.opset_import) == 1 and not model.functions and model.ir_version == 10)
    move_to_opset(model, opset)
    case = make_case(model, rng)
    if rng.random() < 0.3:
        case = mutate(rng, case, 1, [make_square], tries=1)
    return mutate(rng, case, rng.choice([0, 1, 1, 1, 2, 2, 3]))


def random_graphs(rng, count=12):
    """A case of several chains, and the rules that it is meant for: none in particular."""
    opset, cases = rng.choice(OPSETS), []
    while len(cases) < count:
        with contextlib.suppress(Unfit):
            cases.append(grow_chain(rng, opset, THEMES if len(cases) < count - 2 else INDEXING))
    return side_by_side(cases), []


def mutated_examples(rng, count=24):
    """A case of several examples, and the rules that they belong to."""
    opset, cases, rules = rng.choice(OPSETS), [], []
    # The rules for the newest ops have few opsets in which to be tried.
    weights = [5 if 21 < rule.example_opset <= opset else 1 for rule, _ in EXAMPLES]
    while len(cases) < count:
        [(rule, example)] = rng.choices(EXAMPLES, weights)
        with contextlib.suppress(Unfit):
            cases.append(mutate_example(rng, opset, rule, example))
            rules.append(rule)
    return side_by_side(cases), rules


def examples_of(rules, rng, count=24):
    """The same, from examples on which these rules fire, at the opset of one of them."""
    examples = [each for each in EXAMPLES if each[0].id in rules and "becomes" in each[1]]
    rule, example = rng.choice(examples)
    opset, cases, wanted = example.get("opset", rule.example_opset), [], []
    for rule, example in rng.choices(examples, k=count):
        with contextlib.suppress(Unfit):
            cases.append(mutate_example(rng, opset, rule, example))
            wanted.append(rule)
    return (side_by_side(cases), wanted) if cases else None
