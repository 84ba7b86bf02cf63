# Lets a build step rewrite its files without causing a rebuild where nothing changed:
#
#   COMMAND ${CMAKE_COMMAND} -P KeepUnchanged.cmake before config.h tables.c
#   COMMAND generator ...
#   COMMAND ${CMAKE_COMMAND} -P KeepUnchanged.cmake after config.h tables.c
#
# `before` sets the old files aside. `after` puts back those that came out with the same bytes.

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 4 ${last})
  get_filename_component(path "${CMAKE_ARGV${index}}" ABSOLUTE)
  get_filename_component(name "${path}" NAME)
  set(store "${path}.kept")
  if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}" AND NOT IS_SYMLINK "${path}")
    if(CMAKE_ARGV3 STREQUAL "before")
      file(REMOVE_RECURSE "${store}")
      # An empty file is a stamp, whose new time is its whole message.
      file(READ "${path}" first_byte LIMIT 1 HEX)
      if(NOT first_byte STREQUAL "")
        # Only a rename keeps a timestamp exactly. The generator works on a copy.
        file(COPY "${path}" DESTINATION "${store}")
        file(RENAME "${path}" "${store}/${name}.old")
        file(RENAME "${store}/${name}" "${path}")
      endif()
    elseif(EXISTS "${store}/${name}.old")
      file(SHA256 "${path}" new_hash)
      file(SHA256 "${store}/${name}.old" old_hash)
      if(new_hash STREQUAL old_hash)
        file(RENAME "${store}/${name}.old" "${path}")
      endif()
      file(REMOVE_RECURSE "${store}")
    endif()
  endif()
endforeach()
