"""Writes one source for each operation and element type, and the table that lists them."""

import argparse
from pathlib import Path

from elements import TYPES

KERNEL = """\
#include <stdint.h>

#include "kernels/math/elementwise.h"

void {name}(const Tensor *left, const Tensor *right, Tensor *result) {{
  {type} *TT_RESTRICT out = result->data;
  for (size_t i = 0; i < result->size; i++) {{
    const {type} a = (({type} *)left->data)[i], b = (({type} *)right->data)[i];
    out[i] = ({type})({formula});
  }}
}}
"""

parser = argparse.ArgumentParser()
parser.add_argument("operations", type=Path)
parser.add_argument("--out-dir", type=Path, required=True)
options = parser.parse_args()
options.out_dir.mkdir(parents=True, exist_ok=True)
table = ""
for line in options.operations.read_text().splitlines():
    operation, formula = line.split(" ", 1)
    for short, element in TYPES.items():
        name = f"{operation}_{short}"
        (options.out_dir / f"{name}.c").write_text(
            KERNEL.format(name=name, type=element, formula=formula)
        )
        table += f"KERNEL({name})\n"
(options.out_dir / "table.inc").write_text(table)
