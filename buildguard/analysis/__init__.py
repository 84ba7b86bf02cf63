"""What a project's CMake does to files and who reads them, worked out without running anything."""
