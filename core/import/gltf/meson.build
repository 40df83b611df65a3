core_sources += files('variants.c')
core_sources += files(
  'accessors.c', 'animation_pointer.c', 'animations.c', 'buffers.c', 'document.c', 'draco.c', 'extensions.c', 'images.c',
  'json_access.c', 'lights.c', 'material_extensions.c', 'materials.c',
  'meshes.c', 'meshopt.c', 'meshopt_attributes.c', 'named_attributes.c', 'nodes.c',
  'primitives.c', 'specular_glossiness.c', 'textures.c', 'unsupported.c',
)
# libresolv provides the base64 decoder, b64_pton.
core_deps += [dependency('jansson'), cc.find_library('meshoptimizer'), cc.find_library('resolv')]
