# A project is analysed as a whole, so its files must not be shared out between processes.
- id: buildguard
  name: buildguard
  description: Find CMake code that causes needless or missed rebuilds
  entry: buildguard lint
  language: python
  files: &cmake (^|/)(CMakeLists\.txt|\.buildguard\.yaml)$|\.cmake(\.in)?$
  require_serial: true
- id: buildguard-fix
  name: buildguard fix
  description: Apply the safe rewrites
  entry: buildguard fix
  language: python
  files: *cmake
  require_serial: true
