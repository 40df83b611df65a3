core_include = include_directories('.')

# Each directory appends to these lists, and includes headers only from the directories before it.
core_sources = []
kernel_sources = []  # compiled once for each instruction set
core_deps = [m_dep, dependency('threads'), cc.find_library('dl', required: false)]
core_args = strict_warnings

subdir('base')
subdir('image')
subdir('geometry')
subdir('scene')
subdir('plugin')
subdir('raster')
subdir('render')
subdir('import')
subdir('config')
subdir('output')
subdir('api')
subdir('batch')

core_options = {
  'include_directories': [public_include, core_include],
  'dependencies': core_deps,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
}

# Fused multiply-adds are emitted only for explicit vmad calls, so that every instruction set covers the same samples.
kernel_args = core_args + ['-ffp-contract=off']
kernel_objects = []
if kernel_sources.length() > 0
  foreach isa, flags : {'baseline': []} + isa_flags
    kernels = static_library('kernels-' + isa, kernel_sources, c_args: kernel_args + flags, kwargs: core_options)
    kernel_objects += kernels.extract_all_objects(recursive: false)
  endforeach
endif

# The unit tests link core_library, to call functions that the shared library does not export.
core_library = static_library('tinct-core', core_sources,
  objects: kernel_objects, c_args: core_args, kwargs: core_options)
core_dep = declare_dependency(
  link_with: core_library, dependencies: core_deps, include_directories: [public_include, core_include])

libtinct = shared_library('tinct',
  link_whole: core_library, dependencies: core_deps, version: meson.project_version(), install: true)
tinct_dep = declare_dependency(link_with: libtinct, include_directories: public_include)

subdir('tools/cli')
subdir('tools/viewer')
