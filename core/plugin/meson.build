core_sources += files(
  'crash_location.c', 'dependency_map.c', 'effect_chain.c', 'host_services.c', 'instance.c', 'instance_cache.c', 'instance_key.c',
  'material_cache.c', 'module.c', 'parameter_lookup.c', 'registry.c', 'texture_cache.c',
)
subdir('validate')

# crash_location.c uses the unwinder. Static linking avoids loading libgcc_s at every start.
core_deps += declare_dependency(link_args: '-static-libgcc')

# The library loads its plugins from the sibling directory `tinct`. The symbolic link reproduces that layout in the
# build tree.
run_command('ln', '-sfn', '../plugins', meson.project_build_root() / 'core' / 'tinct', check: true)
