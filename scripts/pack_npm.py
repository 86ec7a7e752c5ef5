#!/usr/bin/env python3
"""Packs the npm package: a launcher, and one optional dependency for each binary given.

Usage: pack_npm.py OUTPUT_FOLDER PLATFORM=BINARY..., where PLATFORM is as Node.js spells it: linux-x64, darwin-arm64.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]


def pack(output: Path, program: Path, name: str, **fields: object) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for file in (ROOT / "README.md", ROOT / "LICENSE"):
            shutil.copy(file, scratch)
        Path(shutil.copy(program, scratch)).chmod(0o755)
        manifest = {"name": name, **{key: CRATE[key] for key in ("version", "description", "license")}, **fields}
        Path(scratch, "package.json").write_text(json.dumps(manifest, indent=2) + "\n")
        subprocess.run(["npm", "pack", "--silent", "--pack-destination", output], cwd=scratch, check=True)


def main(output: Path, binaries: dict[str, str]) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for platform, binary in binaries.items():
        system, processor = platform.split("-")
        pack(output, Path(binary), f"gapscan-{platform}", os=[system], cpu=[processor], preferUnplugged=True)
    pack(
        output,
        ROOT / "packaging/npm/gapscan.cjs",
        "gapscan",
        bin={"gapscan": "gapscan.cjs"},
        optionalDependencies={f"gapscan-{platform}": CRATE["version"] for platform in binaries},
    )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), dict(pair.split("=", 1) for pair in sys.argv[2:]))
