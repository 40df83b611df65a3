# One target for each seed directory. The sweep tests use the same files as their samples.
# The targets are declared in every build, so that clang-tidy finds their compiler flags.
fuzzers = []
foreach format : ['3mf', 'gltf', 'ini', 'mtl', 'obj', 'off', 'ply', 'references', 'slicer', 'stl', 'zip']
  fuzzers += executable('fuzz-' + format, 'fuzz.c', archive_source,
    c_args: test_args + ['-DFORMAT="@0@"'.format(format)],
    link_args: '-fsanitize=fuzzer',
    include_directories: test_include,
    dependencies: [core_dep, dependency('libzip')],
    build_by_default: false)
endforeach
foreach format : ['image', 'ktx2']
  fuzzers += executable('fuzz-' + format, 'fuzz_image.c',
    link_args: '-fsanitize=fuzzer', dependencies: core_dep, build_by_default: false)
endforeach
alias_target('fuzzers', fuzzers, plugin_modules)
