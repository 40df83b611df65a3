core_sources += files(
  'animation.c', 'bounds.c', 'effect_properties.c', 'image_cache.c', 'light_properties.c', 'material.c', 'material_properties.c', 'model_space.c',
  'node_properties.c',
  'node_transform.c', 'pose.c', 'property.c', 'property_tables.c', 'scene.c', 'slot_pool.c', 'spline.c',
  'transaction.c', 'value.c', 'value_parser.c', 'view_properties.c',
)
kernel_sources += files('pose_kernel.c')
core_sources += files('color_names.c', 'measurements.c')
