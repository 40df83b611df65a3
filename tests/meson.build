cmocka_dep = dependency('cmocka')

# Each directory adds its programs to this list, as {'name', 'sources'} and optionally 'dependencies', 'c_args',
# 'link_args', 'depends', 'timeout', and 'threaded' for programs that also run under ThreadSanitizer.
test_programs = []

test_args = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]
test_include = include_directories('.')

subdir('support')
subdir('unit')
subdir('conformance')
subdir('cli')
subdir('bench')
subdir('fuzz')

# `./dev races` and `./dev aarch64` each build and run one suite.
suite_targets = {'threaded': plugin_modules, 'raster': plugin_modules}

foreach program : test_programs
  test_executable = executable('test-' + program['name'], program['sources'],
    dependencies: [support_dep] + program.get('dependencies', []),
    c_args: test_args + program.get('c_args', []),
    link_args: program.get('link_args', []))
  suites = program.get('threaded', false) ? ['threaded'] : []
  suites += program['name'].startswith('raster') ? ['raster'] : []
  foreach suite : suites
    suite_targets += {suite: suite_targets[suite] + test_executable + program.get('depends', [])}
  endforeach
  test(program['name'], test_executable,
    suite: suites,
    env: {'TINCT_PLUGIN_PATH': plugin_dir},
    depends: plugin_modules + program.get('depends', []),
    timeout: program.get('timeout', 120))
endforeach

foreach suite, targets : suite_targets
  alias_target(suite + '-tests', targets)
endforeach
