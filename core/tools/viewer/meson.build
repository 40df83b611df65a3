sdl_dep = dependency('sdl2', version: '>= 2.0.16', required: false, include_type: 'system')
viewer_programs = []
if sdl_dep.found()
  # The viewer compiles plugins against the installed headers, and validates the plugins with `tinct`. The symbolic
  # links reproduce the relative paths of an installation in the build tree.
  run_command('ln', '-sfn', meson.project_source_root() / 'include', meson.project_build_root() / 'core/tools/include',
    check: true)
  run_command('ln', '-sfn', '../cli/tinct', meson.current_build_dir() / 'tinct', check: true)

  viewer_programs += executable('tinct-view',
    'controls.c', 'loader.c', 'main.c', 'orbit.c', 'plugin_build.c', 'plugin_sources.c', 'reloader.c', 'viewer.c', 'watcher.c',
    c_args: strict_warnings + ['-DRELATIVE_INCLUDE_DIRECTORY="@0@"'.format('/'.join(parent_components) / get_option('includedir'))],
    dependencies: [options_dep, sdl_dep, dependency('threads')],
    install: true, install_rpath: bin_rpath)
endif
