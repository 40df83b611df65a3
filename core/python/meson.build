python_support = shared_module('tinct-python', 'support.c', c_args: strict_warnings, dependencies: tinct_dep)

if get_option('wheel')
  python = import('python').find_installation(pure: false)
  package_dir = python.get_install_dir() / 'tinct'
  install_subdir('tinct', install_dir: python.get_install_dir(), exclude_directories: '__pycache__',
    install_tag: 'wheel')
  install_subdir('../../include', install_dir: package_dir, install_tag: 'wheel')

  # The package's `core` directory has the layout of the build directory, so the relative run paths of the binaries
  # remain valid. Each entry is a target, its directory in `core`, and its file name: a wheel cannot contain symbolic
  # links.
  binaries = [
    [libtinct, '.', 'libtinct.so.' + meson.project_version().split('.')[0]],
    [python_support, 'python', ''],
    [tinct_program, 'tools/cli', ''],
  ]
  foreach directory, targets : {'tinct': plugin_modules, 'import/assimp': assimp_helpers, 'import/draco': draco_helpers}
    foreach target : targets
      binaries += [[target, directory, '']]
    endforeach
  endforeach
  subdir('wheel')
endif
