# The run path is relative, so that an installed tree is relocatable.
parent_components = []
foreach component : get_option('bindir').split('/')
  parent_components += '..'
endforeach
bin_rpath = '$ORIGIN' / '/'.join(parent_components) / get_option('libdir')
# A wheel contains the build tree's executable, in which meson would pad the run path with a relative directory.
bin_rpath = get_option('wheel') ? '' : bin_rpath

# The option parser, which the viewer also links.
options_dep = declare_dependency(
  link_with: static_library('options', 'option_values.c', 'options.c', 'program.c', 'syntax.c',
    c_args: strict_warnings, include_directories: public_include),
  dependencies: [tinct_dep, m_dep], include_directories: '.')

cli_sources = files(
  'check.c', 'info.c', 'main.c', 'plugin_check.c', 'plugin_list.c', 'plugin_new.c', 'preview.c', 'progress.c', 'render.c',
)
subdir('template')

tinct_program = executable('tinct', cli_sources,
  c_args: strict_warnings, dependencies: [options_dep, dependency('jansson')],
  install: true, install_rpath: bin_rpath)

install_man('tinct.1')
install_data('completion.bash', rename: 'tinct', install_dir: get_option('datadir') / 'bash-completion/completions')
configure_file(input: 'tinct.thumbnailer.in', output: 'tinct.thumbnailer',
  configuration: {'program': get_option('prefix') / get_option('bindir') / 'tinct'},
  install_dir: get_option('datadir') / 'thumbnailers')
