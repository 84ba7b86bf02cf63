"""CMake text to commands and blocks, with exact spans."""
