"""Downloads or exports ten full-size, trained models from Hugging Face, each into FOLDER/NAME.

Those that are there already are left alone. The first run installs PyTorch into FOLDER/exporter.

usage: make_real.py FOLDER
"""

import subprocess
import sys
from pathlib import Path

# A repository, and either a file in it or the task to export it for.
SOURCES = {
    "dinov2": ("facebook/dinov2-small", "feature-extraction"),
    "flan-t5": ("google/flan-t5-small", "text2text-generation"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm-int8": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "resnet50": ("microsoft/resnet-50", "image-classification"),
    "smollm2": ("HuggingFaceTB/SmolLM2-135M-Instruct", "text-generation-with-past"),
    "t5": ("google-t5/t5-small", "text2text-generation-with-past"),
    "whisper": ("openai/whisper-tiny", "automatic-speech-recognition-with-past"),
}
PACKAGES = (
    "torch==2.13.0 optimum-onnx[onnxruntime]==0.1.0 onnxscript accelerate sentencepiece pillow"
)


def make_once(folder: Path, *commands: list[str | Path]) -> None:
    if (folder / ".complete").exists():
        return
    print(f"making {folder}", file=sys.stderr)
    for command in commands:
        subprocess.run(command, check=True, stdout=sys.stderr)
    (folder / ".complete").touch()


def largest_files(root: Path) -> dict[str, Path]:
    """Of each model, by its name. An encoder and a decoder come as several files."""
    programs = root / "exporter/bin"
    make_once(
        programs.parent,
        [sys.executable, "-m", "venv", programs.parent],
        [programs / "pip", "install", "--quiet", *PACKAGES.split()],
    )
    files = {}
    for name, (repository, part) in SOURCES.items():
        folder = root / name
        command: list[str | Path]
        if part.endswith(".onnx"):
            command = [programs / "hf", "download", repository, part, "--local-dir", folder]
        else:
            command = [programs / "optimum-cli", "export", "onnx", folder, "--model", repository]
            command += ["--task", part, "--library-name", "transformers"]
        make_once(folder, command)
        files[name] = max(folder.rglob("*.onnx"), key=lambda file: file.stat().st_size)
    return files


if __name__ == "__main__":
    print(*largest_files(Path(sys.argv[1])).values(), sep="\n")
