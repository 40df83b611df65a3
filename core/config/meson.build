# Each file calls only the files that precede it in this list.
core_sources += files(
  'defaults.c', 'style.c', 'ini_scanner.c', 'paths.c', 'input_files.c',
  'keyframes.c', 'model.c', 'asset_store.c', 'document.c', 'precedence.c', 'named_assets.c',
  'scene_lists.c', 'node_graph.c', 'layers.c', 'model_instance.c', 'node_lookup.c', 'asset_loader.c', 'tracks.c',
  'material_bindings.c', 'instance_materials.c', 'chain.c', 'parameters.c',
  'sections/camera.c', 'sections/effect.c', 'sections/light.c', 'sections/material.c', 'sections/node.c',
  'sections/render.c',
  'apply.c', 'edit.c', 'config.c', 'query.c', 'print.c',
)
