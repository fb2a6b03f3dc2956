import argparse
import json
from pathlib import Path

from lit_symrank.cli.options import add_json
from lit_symrank.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ckpt_path", required=True, type=Path, metavar="FILE", help="a checkpoint or an export")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="NAME.safetensors or NAME.onnx; by default the former, beside the checkpoint",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from lit_symrank.nn.storage import export_network, load_network

    network = load_network(args.ckpt_path)
    output = args.output or args.ckpt_path.with_suffix(".safetensors")
    if output.exists() and output.samefile(args.ckpt_path):
        raise InputError(f"{output}: is the file being exported; give another --output")
    export_network(network, output)
    print(json.dumps({"export": str(output)}) if args.json else output)
    return 0
