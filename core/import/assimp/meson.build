core_sources += files('convert.c')

assimp_dep = dependency('assimp', required: false, include_type: 'system')
assimp_helpers = []
if assimp_dep.found()
  assimp_helpers += executable('tinct-assimp',
    'conventions.c', 'export_animations.c', 'export_materials.c', 'export_meshes.c', 'export_nodes.c',
    'export_textures.c', 'glb_writer.c', 'helper.c', 'ignored_features.c', helper_runtime_source,
    '../../base/math.c', '../../base/memory.c', '../../base/string_map.c', '../../base/text.c',
    dependencies: [assimp_dep, m_dep, dependency('jansson')],
    override_options: helper_overrides, kwargs: helper_options)
endif
