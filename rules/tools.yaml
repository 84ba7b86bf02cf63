# What known programs do to files. buildguard/config/tool_entry.py describes the fields.
# A name may include a subcommand. Programs that are not listed are judged by the look of their options.

# cmake -E
- {names: [cmake -E copy], operands: copy, target_folder: [-t]}
- {names: [cmake -E copy_if_different, cmake -E copy_if_newer], operands: update, target_folder: [-t]}
- {names: [cmake -E copy_directory], operands: copy, recursive: true, target_folder: [-t]}
- {names: [cmake -E copy_directory_if_different, cmake -E copy_directory_if_newer], operands: update, recursive: true, target_folder: [-t]}
- {names: [cmake -E rename], operands: move}
- {names: [cmake -E create_symlink, cmake -E create_hardlink, ln], operands: link}
- {names: [cmake -E touch, cmake -E touch_nocreate], operands: touched}
- {names: [cmake -E remove, del], operands: removed}
- {names: [cmake -E rm, cmake -E remove_directory, rm], operands: removed, recursive: true}
- {names: [cmake -E make_directory, mkdir], operands: folders}
- names: [cmake -E cat, cmake -E compare_files, cmake -E md5sum, cmake -E sha1sum, cmake -E sha256sum, cmake -E sha512sum]
  operands: inputs
- names: [cmake -E echo, cmake -E echo_append, cmake -E cmake_echo_color, cmake -E true, cmake -E false, cmake -E sleep,
          cmake -E capabilities, cmake -E environment, cmake --version]

# Programs that write files whose names no argument gives, and keep the timestamps of unchanged ones.
- {names: [cmake, 7z, make, gmake, ninja, meson, cargo, conan, vcpkg, pip, git], opaque: true}
- {names: [cmake -E tar], operands: tar, opaque: true}
- {names: [tar, gtar, bsdtar], operands: tar, values: [-f, --file, -C, --directory, -T, -X, -I, --exclude], opaque: true}
- {names: [unzip], operands: first-input, values: [-d, -P], opaque: true}
- {names: [7z x, 7z e], operands: first-input, opaque: true}
- {names: [rsync], operands: sources, values: [-e, -f, --exclude, --include, --filter], opaque: true}
- {names: [git apply, git am], operands: inputs, values: [--directory, --exclude, --include], opaque: true}

# Files and text
- names: [cp]
  operands: copy
  values: [-S, --suffix]
  target_folder: [-t, --target-directory]
  keeping: [-p, --preserve, -a, --archive, -u, --update, -n, --no-clobber, -l, --link, -s, --symbolic-link]
  not_keeping: ["--preserve=(?!.*(timestamps|all)).*", "--update=all"]
- {names: [mv], operands: move, values: [-S, --suffix], target_folder: [-t, --target-directory], keeping: [-n, --no-clobber]}
- names: [install]
  operands: copy
  values: [-m, --mode, -o, --owner, -g, --group, -S, --suffix]
  target_folder: [-t, --target-directory]
  keeping: [-C, -p, --compare, --preserve-timestamps]
- {names: [touch], operands: touched, values: [-r, -d, -t, --reference], keeping: [-r, -t, --reference]}
- {names: [tee], operands: outputs}
- {names: [cat, type, cmp, diff, wc, md5sum, sha1sum, sha256sum, shasum, od, hexdump, base64, nm, readelf, objdump], operands: inputs}
- {names: [head, tail, cut], operands: inputs, values: [-n, -c, -d, -f]}
- {names: [sort], operands: inputs, outputs: [-o, --output], values: [-k, -t]}
- {names: [uniq, xxd, objcopy, dos2unix], operands: input-output, values: [-n, -c, -l, -s, -I, -O, -B, -j, -R, --rename-section, --redefine-sym]}
- {names: [grep, egrep], operands: inputs, program: [-e, -f], inputs: [-f]}
- {names: [sed, gsed], operands: inputs, program: [-e, -f, --expression, --file], inputs: [-f, --file], in_place: [-i, --in-place]}
- {names: [awk, gawk, mawk], operands: inputs, program: [-f], inputs: [-f], values: [-v, -F]}
- {names: [perl], operands: inputs, program: [-e, -pe, -ne], values: [-I, -M, -m], in_place: [-i]}
- {names: [m4], operands: inputs, values: [-I, -D]}
- {names: [patch], inputs: [-i, --input], outputs: [-o], values: [-p, -d], opaque: true}
- {names: [clang-format], operands: inputs}  # -i leaves a formatted file alone
- {names: [curl], outputs: [-o, --output], keeping: [-z, -R]}
- {names: [wget], outputs: [-O, --output-document]}

# Generators
- {names: [cc, c++, cpp, nvcc, cl, as, nasm, yasm, gfortran], operands: inputs, outputs: [-o], values: [-I, -D, -U, -x, -L, -l, -f, -MF, -MT, -isystem, -include, -arch]}
- names: [protoc, "protobuf::protoc"]
  operands: inputs
  outputs: [-o, --descriptor_set_out]
  output_folders: [--cpp_out, --c_out, --grpc_out, --python_out, --nanopb_out, --upb_out]
  values: [-I, --proto_path, --plugin]
- {names: [flatc], operands: inputs, output_folders: [-o], values: [-I, --filename-suffix, --filename-ext, --include-prefix]}
- {names: [thrift], operands: inputs, output_folders: [-out, -o], values: [--gen, -gen, -I]}
- {names: [bison, yacc, byacc], operands: inputs, outputs: [-o, --output, --defines, --header], values: [-p, -b, --name-prefix], opaque: true}
- {names: [flex, lex], operands: inputs, outputs: [-o, --outfile, --header-file], values: [-P, --prefix], opaque: true}
- {names: [swig], operands: inputs, outputs: [-o, -oh], output_folders: [-outdir], values: [-I, -module, -package], opaque: true}
- {names: [moc, uic, rcc, re2c, ragel, glslc, glslangValidator, cython], operands: inputs, outputs: [-o, --output], values: [-I, -D, -name, --vn]}
- {names: [gperf], operands: inputs, outputs: [--output-file], values: [-L, -N, -H, -K, -Z, -k, -m]}
- {names: [wayland-scanner client-header, wayland-scanner server-header, wayland-scanner private-code, wayland-scanner code], operands: input-output}

# Values that change by themselves
- {names: [date], yields: clock, unless: ["-[dr].*", "--(date|reference).*"]}
- {names: [uuidgen, mktemp], yields: random}
- {names: [git describe], yields: commit, unless: ["--abbrev=0", "--exact-match"]}
- {names: [git rev-parse], yields: commit, unless: ["--(abbrev-ref|symbolic.*|show-.*|is-.*|.*git-.*)", "HEAD:.*"]}
- {names: [git log, git show, git rev-list], yields: commit, unless: ["--", "--tags", "--max-parents=0", ".+:[^%]+"]}
- {names: [svnversion, hg id, hg identify], yields: commit}

# Programs that only answer
- names: [git status, git diff, git diff-index, git diff-files, git config, git branch, git tag, git remote, git ls-files,
          git symbolic-ref, git name-rev, git update-index, git version]
- names: [echo, printf, "true", "false", ":", exit, test, "[", fi, uname, hostname, whoami, id, pwd, which, where, getconf, nproc,
          sysctl, ls, find, tr, dirname, basename, readlink, realpath, sleep, chmod, ldd, lsb_release, xcrun, xcodebuild,
          sw_vers, brew, dpkg, pkg-config, pkgconf, llvm-config, qmake, nvidia-smi]
