"""`.buildguard.yaml`, and the catalogue of rules and tools in `rules/`.

May use `results`, `syntax` and `common`.
"""
