core_sources += files(
  'cgroup.c', 'cpu.c', 'descriptor.c', 'error.c', 'escape.c', 'file.c', 'hash.c', 'math.c', 'memory.c', 'string_map.c',
  'shared_library.c', 'subprocess.c', 'text.c', 'thread_pool.c',
)
core_deps += dependency('libxxhash').partial_dependency(compile_args: true)

# Generates sonames.h, which defines the soname of each library that shared_library.h loads on demand.
sonames = configuration_data()
on_demand_libraries = {
  'CHAFA': 'chafa',
  'ISAL': 'isal', 'JPEG': 'jpeg',
  'GIF': 'gif', 'OPENEXR': 'OpenEXR', 'OPENEXR_CORE': 'OpenEXRCore', 'TIFF': 'tiff', 'ZIP': 'zip', 'ZSTD': 'zstd',
}
foreach macro, name : on_demand_libraries
  path = run_command(cc.cmd_array(), '-print-file-name=lib@0@.so'.format(name), check: true).stdout().strip()
  dynamic_section = run_command('readelf', '--dynamic', path, env: {'LC_ALL': 'C'}, check: true).stdout()
  sonames.set_quoted(macro + '_SONAME', dynamic_section.split('soname: [')[1].split(']')[0])
endforeach
configure_file(output: 'sonames.h', configuration: sonames)
