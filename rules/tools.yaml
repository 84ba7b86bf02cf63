# What known programs do to files. buildguard/config/tool_entry.py describes the fields.
# A name may include a subcommand. Programs that are not listed are judged by the look of their options.

# cmake -E
- {names: [cmake -E copy], operands: copy, target_folder: [-t]}
- {names: [cmake -E copy_if_different, cmake -E copy_if_newer], operands: update, target_folder: [-t]}
- {names: [cmake -E copy_directory], operands: copy, recursive: true, target_folder: [-t]}
- {names: [cmake -E copy_directory_if_different, cmake -E copy_directory_if_newer], operands: update, recursive: true, target_folder: [-t]}
- {names: [cmake -E rename], operands: move}
- {names: [cmake -E create_symlink, cmake -E create_hardlink], operands: link}
- {names: [ln], operands: link, values: [-S, --suffix], target_folder: [-t, --target-directory]}
- {names: [cmake -E touch, cmake -E touch_nocreate], operands: touched}
- {names: [cmake -E remove, del], operands: removed}
- {names: [cmake -E rm, cmake -E remove_directory, rm], operands: removed, recursive: true}
- {names: [cmake -E make_directory, mkdir, install -d], operands: folders, values: [-m, --mode, -o, -g]}
- names: [cmake -E cat, cmake -E compare_files, cmake -E md5sum, cmake -E sha1sum, cmake -E sha224sum, cmake -E sha256sum,
          cmake -E sha384sum, cmake -E sha512sum]
  operands: inputs
- names: [cmake -E bin2c]
  operands: input-output
  inputs: [--template-file]
  values: [--template-array-placeholder, --template-length-placeholder]
- names: [cmake -E echo, cmake -E echo_append, cmake -E cmake_echo_color, cmake -E true, cmake -E false, cmake -E sleep,
          cmake -E capabilities, cmake -E environment, cmake --version]

# Programs that write files whose names no argument gives, and keep the timestamps of unchanged ones.
- {names: [cmake, 7z, make, gmake, ninja, meson, cargo, conan, vcpkg, pip, git], opaque: true}
- {names: [cmake -E tar], operands: tar, opaque: true}
- {names: [tar, gtar, bsdtar], operands: tar, values: [-f, --file, -C, --directory, -T, -X, -I, --exclude, --strip-components, --transform], opaque: true}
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
- {names: [touch], operands: touched, values: [-r, -d, -t, --reference, --date, --time], keeping: [-r, -d, -t, -a, --reference, --date], not_keeping: ["-c?(am|ma)c?"]}
- {names: [tee], operands: outputs}
- {names: [cat, type, wc, md5sum, sha1sum, sha256sum, nm, readelf], operands: inputs}
- {names: [cmp], operands: inputs, values: [-i, -n]}
- {names: [diff], operands: inputs, values: [-x, -I, -U, -C, --exclude, --label]}
- {names: [shasum], operands: inputs, values: [-a]}
- {names: [od], operands: inputs, values: [-A, -N, -S, -j, -t]}
- {names: [hexdump], operands: inputs, inputs: [-f], values: [-e, -n, -s]}
- {names: [base64], operands: inputs, values: [-w, --wrap]}
- {names: [objdump], operands: inputs, values: [-b, -j, -m, -M]}
- {names: [head, tail], operands: inputs, values: [-n, -c]}
- {names: [cut], operands: inputs, values: [-b, -c, -d, -f]}
- {names: [sort], operands: inputs, outputs: [-o, --output], values: [-k, -t, -S, -T]}
- {names: [uniq], operands: input-output, values: [-f, -s, -w]}
- {names: [xxd], operands: input-output, values: [-c, -cols, -g, -groupsize, -l, -len, -n, -name, -o, -offset, -s, -seek]}
- names: [objcopy]
  operands: input-output
  inputs: [--redefine-syms, --keep-symbols, --strip-symbols, --localize-symbols, --globalize-symbols, --keep-global-symbols,
           --weaken-symbols]
  values: [-I, -O, -F, -B, -j, -R, -K, -N, -G, -L, -W, -b, --input-target, --output-target, --target, --binary-architecture,
           --only-section, --remove-section, --rename-section, --add-section, --update-section, --dump-section,
           --set-section-flags, --set-section-alignment, --redefine-sym, --add-symbol, --keep-symbol,
           --strip-symbol, --localize-symbol, --prefix-symbols, --add-gnu-debuglink, --gap-fill, --pad-to]
  keeping: [-p, --preserve-dates]
- {names: [dos2unix], operands: edited, values: [-c, --convmode], keeping: [-k, --keepdate, -i, --info]}
- {names: [dos2unix -n, dos2unix --newfile], operands: input-output, keeping: [-k, --keepdate]}
- {names: [grep, egrep], operands: inputs, program: [-e, -f, --regexp, --file], inputs: [-f, --file], values: [-m, -A, -B, -C, -d, -D, --include, --exclude]}
- {names: [sed, gsed], operands: inputs, program: [-e, -f, --expression, --file], inputs: [-f, --file], values: [-l, --line-length], in_place: [-i, --in-place]}
- {names: [awk, gawk, mawk], operands: inputs, program: [-f, -e, -E, --file, --source], inputs: [-f, -E, --file], values: [-v, -F, -i, -l, --assign]}
- {names: [perl], operands: inputs, program: [-e, -E, -pe, -ne], values: [-I, -M, -m], in_place: [-i]}
- {names: [m4], operands: inputs, inputs: [-R, --reload-state], outputs: [-F, --freeze-state], values: [-I, -D, -U, -L, -H, -l, -t, --include, --define]}
- {names: [patch], inputs: [-i, --input], outputs: [-o, --output], values: [-p, -d], opaque: true}
- {names: [clang-format], operands: inputs, values: [-style, --style]}  # -i leaves a formatted file alone
- {names: [curl], outputs: [-o, --output], keeping: [-z, --time-cond, -R, --remote-time, --no-clobber]}
- {names: [wget], outputs: [-O, --output-document], keeping: [-nc, --no-clobber]}

# Generators
- names: [cc, c++, cpp, nvcc, cl, gfortran]
  operands: inputs
  outputs: [-o, --output-file]
  values: [-I, -D, -U, -x, -L, -l, -J, -MF, -MT, -MQ, -isystem, -iquote, -idirafter, -isysroot, -include, -imacros, -arch,
           -target, -framework, -Xlinker, -Xcompiler, -gencode, -ccbin, -odir]
- {names: [as], operands: inputs, outputs: [-o], values: [-I, --defsym, --MD, --debug-prefix-map]}
- names: [nasm]
  operands: inputs
  outputs: [-o, -l]
  values: [-f, -F, -I, -D, -U, -P, -MD, -MF, -MT, -MQ, --prefix, --suffix, --pragma, --before]
- names: [yasm]
  operands: inputs
  outputs: [-o, --objfile, -l, --list]
  values: [-a, -p, -r, -f, -g, -L, -m, -E, -i, -I, -P, -d, -D, -u, -U, -X]
- names: [protoc, "protobuf::protoc"]
  operands: inputs
  outputs: [-o, --descriptor_set_out]
  output_folders: [--cpp_out, --c_out, --grpc_out, --python_out, --nanopb_out, --upb_out]
  values: [-I, --proto_path, --plugin]
- names: [flatc]
  operands: inputs
  inputs: [--conform]
  output_folders: [-o]
  values: [-I, --filename-suffix, --filename-ext, --include-prefix, --cpp-std, --cpp-ptr-type, --cpp-str-type,
           --object-prefix, --object-suffix, --bfbs-filenames, --conform-includes, --cpp-include, --root-type]
- {names: [thrift], operands: inputs, output_folders: [-out, -o], values: [--gen, -gen, -I], keeps_unchanged: true}
- {names: [bison, yacc], operands: inputs, outputs: [-o, --output, --defines=, --header=], values: [-p, -b, -D, -F, -L, -S, -r, --name-prefix, --file-prefix], opaque: true}
- {names: [byacc], operands: inputs, outputs: [-o, --output, -H], values: [-p, -b, --name-prefix, --file-prefix], opaque: true}
- {names: [flex, lex], operands: inputs, outputs: [-o, --outfile, --header-file=], values: [-P, -S, --prefix], opaque: true}
- {names: [swig], operands: inputs, outputs: [-o, -oh], output_folders: [-outdir], values: [-I, -module, -package, -MF, -MT], opaque: true}
- {names: [moc], operands: inputs, outputs: [-o], values: [-I, -F, -D, -U, -M, -p, -f, -b, -n, --include, --dep-file-path]}
- {names: [uic], operands: inputs, outputs: [-o, --output], values: [-g, --generator, --include, --postfix, --tr, --translate]}
- {names: [rcc], operands: inputs, outputs: [-o, --output], values: [-name, --name, -root, --root, -g, --generator, -d, --depfile]}
- {names: [glslc], operands: inputs, outputs: [-o], values: [-I, -x, -MF, -MT]}
- names: [cython]
  operands: inputs
  outputs: [-o, --output-file]
  values: [-I, --include-dir, -w, --working, -X, --directive, -E, --compile-time-env, --module-name, --cleanup, --gdb-outdir]
  keeping: [-t, --timestamps]
- {names: [re2c], operands: inputs, outputs: [-o, --output, -t, --header, --type-header], values: [-I, --api, --input, --lang, --depfile, --empty-class, --encoding-policy, --input-encoding]}
- {names: [ragel], operands: inputs, outputs: [-o], values: [-I, -M, -S]}
- {names: [glslangValidator], operands: inputs, outputs: [-o], values: [-I, -S, -e, --vn, --variable-name, --target-env, --client, --depfile]}
- {names: [gperf], operands: inputs, outputs: [--output-file], values: [-L, -N, -H, -K, -Z, -F, -Q, -S, -W, -e, -i, -j, -k, -m, -s]}
- names: [wayland-scanner client-header, wayland-scanner server-header, wayland-scanner private-code,
          wayland-scanner public-code, wayland-scanner code]
  operands: input-output

# Values that change by themselves
- {names: [date], yields: clock, unless: ["-[uR]*[drf].*", "--(date|reference|file|version).*"]}
- {names: [uuidgen], yields: random, unless: ["-[ms]", "--(md5|sha1)"]}  # those hash a name
- {names: [mktemp], yields: random}
- {names: [git describe], yields: commit, unless: ["--abbrev=0", "--exact-match"]}
- {names: [git rev-parse], yields: commit, unless: ["--(abbrev-ref|symbolic.*|show-.*|is-.*|.*git-.*)", "HEAD:.*"]}
- {names: [git log, git show, git rev-list], yields: commit, unless: ["--", "--tags", "--max-parents=0", ".+:[^%]+"]}
- {names: [svnversion], yields: commit, unless: [--version]}
- {names: [hg id, hg identify], yields: commit, unless: ["-[bB]", "--(branch|bookmarks)"]}

# Programs that only answer
- names: [git status, git diff, git diff-index, git diff-files, git config, git branch, git tag, git remote, git ls-files,
          git symbolic-ref, git name-rev, git update-index, git version]
- names: [echo, printf, "true", "false", ":", exit, test, "[", fi, uname, hostname, whoami, id, pwd, which, where, getconf, nproc,
          sysctl, ls, find, tr, dirname, basename, readlink, realpath, sleep, chmod, ldd, lsb_release, xcrun, xcodebuild,
          sw_vers, brew, dpkg, pkg-config, pkgconf, llvm-config, qmake, nvidia-smi]
