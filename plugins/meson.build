# The sources of each plugin, relative to the directory with its name.
plugin_sources = {
  'blend': ['blend.c'],
  'bloom': ['bloom.c'],
  'debug': ['debug.c'],
  'depth_of_field': ['depth_of_field.c'],
  'flat': ['flat.c'],
  'fur': ['fur.c'],
  'glass': ['glass.c'],
  'gouraud': ['gouraud.c'],
  'grade': ['grade.c'],
  'marble': ['marble.c'],
  'metallic': ['metallic.c'],
  'outline': ['outline.c'],
  'pbr': ['pbr.c'],
  'strands': ['strands.c'],
  'toon': ['toon.c'],
  'triplanar': ['triplanar.c'],
  'wood': ['wood.c'],
}

plugin_dir = meson.current_build_dir()
plugin_args = strict_warnings + ['-ffp-contract=fast']
plugin_options = {'include_directories': public_include, 'gnu_symbol_visibility': 'hidden'}
plugin_modules = []

foreach name, file_names : plugin_sources
  sources = []
  foreach source : file_names
    sources += name / source
  endforeach
  variants = []
  foreach isa, flags : isa_flags
    variants += static_library(name + '-' + isa, sources,
      c_args: plugin_args + flags + ['-DTINCT_VARIANT'], pic: true, kwargs: plugin_options)
  endforeach
  plugin_modules += shared_module(name, sources,
    name_prefix: '', c_args: plugin_args, link_whole: variants, dependencies: m_dep, kwargs: plugin_options,
    install: true, install_dir: get_option('libdir') / 'tinct')
endforeach
