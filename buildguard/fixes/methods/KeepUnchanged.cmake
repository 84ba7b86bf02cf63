# Lets a build step rewrite its files without causing a rebuild where nothing changed:
#
#   COMMAND ${CMAKE_COMMAND} -P KeepUnchanged.cmake before config.h tables.c
#   COMMAND generator ...
#   COMMAND ${CMAKE_COMMAND} -P KeepUnchanged.cmake after config.h tables.c
#
# `before` moves the old files aside. `after` puts back those that came out with the same bytes.

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 4 ${last})
  get_filename_component(path "${CMAKE_ARGV${index}}" ABSOLUTE)
  set(old "${path}.kept")
  if(CMAKE_ARGV3 STREQUAL "before")
    if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}" AND NOT IS_SYMLINK "${path}")
      file(RENAME "${path}" "${old}")
    endif()
  elseif(EXISTS "${old}" AND NOT EXISTS "${path}")
    file(RENAME "${old}" "${path}")
  elseif(EXISTS "${old}")
    file(SHA256 "${path}" new_hash)
    file(SHA256 "${old}" old_hash)
    # An empty file is a stamp, whose new time is its whole message.
    file(READ "${path}" first_byte LIMIT 1 HEX)
    if(new_hash STREQUAL old_hash AND NOT first_byte STREQUAL "")
      file(RENAME "${old}" "${path}")
    else()
      file(REMOVE "${old}")
    endif()
  endif()
endforeach()
