core_sources += files('client.c')

# The library finds the helpers by `helper_from_library`, a path relative to its own directory, so that an installed tree can be moved.
helper_dir = get_option('libexecdir') / 'tinct'
helper_from_library = run_command('realpath', '-ms',
  '--relative-to=' + get_option('prefix') / get_option('libdir'), get_option('prefix') / helper_dir,
  check: true).stdout().strip()
configure_file(output: 'installed.h', configuration: {'INSTALLED_HELPER_DIRECTORY': '"@0@"'.format(helper_from_library)})

helper_runtime_source = files('runtime.c')
helper_options = {
  'c_args': strict_warnings,
  'include_directories': [public_include, core_include],
  'install': true,
  'install_dir': helper_dir,
}
# Sanitizers reserve more address space than a helper's limit allows.
helper_overrides = ['b_sanitize=none']
