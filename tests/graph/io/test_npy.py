"""A `.npy` file gives the array that NumPy reads from it."""

import io

import numpy as np
import pytest

ARRAY = np.arange(6).reshape(2, 3) - 2
MODEL = "(double[2,3] x, double[2,3] c) => (double[2,3] y) { y = Add(x, c) }"


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, dtype="<f4"):
    start = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little")
    return start + header.encode() + ARRAY.astype(dtype).tobytes()


FILES = {
    "big-endian": saved(ARRAY.astype(">f4")),
    "big-endian, transposed": saved(np.asfortranarray(ARRAY.astype(">i2"))),
    "version 2": saved(ARRAY, (2, 0)),
    "version 3": saved(ARRAY, (3, 0)),
    "a second array follows": saved(ARRAY) + saved(-ARRAY),
    "another order": with_header('{"shape":(2,3,),"fortran_order":False,"descr":"=f4"}'),
    "Python 2": with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L)}\n"),
    "a name": with_header("{'descr': 'float32', 'fortran_order': True, 'shape': (2, 3)}"),
    "an ordered byte": with_header("{'descr':'<i1','fortran_order':False,'shape':(2,3)}", "i1"),
    "truths above 1": with_header("{'descr':'|b1','fortran_order':False,'shape':(2,3)}", "i1"),
    "a long header": with_header(
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }".ljust(5000)
    ),
}


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("kind", FILES)
def test_an_array_is_read_as_numpy_reads_it(work, kind):
    (work.folder / "c.npy").write_bytes(FILES[kind])
    result = work.rewrite(MODEL, "--target", "none", "--const", "c=c.npy")
    found = result.constant(result.node("Add").input[1])
    np.testing.assert_array_equal(found, np.load(work.folder / "c.npy"))


@pytest.mark.parametrize("dtype", ["<U4", ">U4", "S12"])
def test_strings_can_be_fed(work, dtype):
    words = ["a", "é€😀"]
    array = np.array([word.encode() for word in words] if dtype == "S12" else words, dtype)
    np.save(work.folder / "x.npy", array)
    head = "(string[2] x) => (bool[2] y)"
    models = {
        "a.onnx": f'{head} <string[2] w = {{"a", "é€😀"}}> {{ y = Equal(x, w) }}',
        "b.onnx": f"{head} {{ y = Equal(x, x) }}",
    }
    for name, text in models.items():
        work.save('<ir_version: 10, opset_import: ["" : 19]> test ' + text, name)
    assert work.run("verify", *models, "--input", "x=x.npy").returncode == 0
    np.save(work.folder / "x.npy", array[::-1])
    assert "The models differ" in work.run("verify", *models, "--input", "x=x.npy").stdout


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (saved(ARRAY)[:-1], "does not fit its shape"),
        (saved(ARRAY.astype(object)), "'|O' is no number"),
        (saved(np.zeros(2, [("a", "f4")])), "is no number"),
        (saved(ARRAY.astype("c8")), "it holds complex64"),
        (with_header("{'descr': '<f4', 'shape': (2, 3)}"), "not a .npy file"),
    ],
    ids=range(5),
)
def test_other_files_are_refused(work, contents, message):
    (work.folder / "c.npy").write_bytes(contents)
    run = work.run("rewrite", work.save(MODEL), "out.onnx", "--const", "c=c.npy")
    assert run.returncode == 2 and message in run.stderr
