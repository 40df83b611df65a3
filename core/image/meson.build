core_sources += files(
  'decoder.c', 'deferred_image.c', 'image.c', 'postprocess.c',
  'formats/bmp.c', 'formats/exr.c', 'formats/exr_half.c', 'formats/gif.c', 'formats/jpeg.c', 'formats/packed_pixels.c',
  'formats/png.c', 'formats/png_rows.c', 'formats/radiance.c', 'formats/tga.c', 'formats/tiff.c', 'formats/webp.c',
  'ktx2/etc1s_codebook.c', 'ktx2/etc1s_slice.c', 'ktx2/header.c', 'ktx2/huffman.c', 'ktx2/ktx2.c', 'ktx2/uastc.c',
  'texture.c', 'texture/build.c', 'texture/mip_filter.c', 'texture/padding.c', 'texture/row_writer.c',
  'texture/tile_table.c', 'texture/virtual_texture.c',
)
core_deps += [dependency('spng'), dependency('libwebp'), dependency('libdeflate')]

# These libraries are loaded on demand: the build needs only their headers, and their sonames in base.
foreach name : ['libisal', 'libjpeg', 'libtiff-4', 'libzstd', 'OpenEXR']
  core_deps += dependency(name, include_type: 'system').partial_dependency(compile_args: true, includes: true)
endforeach
