core_sources += files(
  'container.c', 'deflate_join.c', 'destination.c', 'ffmpeg.c', 'ffmpeg_command.c', 'format.c', 'lossy.c',
  'mark.c', 'mp4.c', 'output_file.c', 'png.c', 'terminal_image.c', 'terminal_query.c',
  'exr.c', 'frame_layout.c', 'quantize.c',
  'gif/color_histogram.c', 'gif/gif.c', 'gif/lzw.c', 'gif/palette.c',
)
core_deps += [dependency('libdeflate'), dependency('zlib'), dependency('libturbojpeg'), dependency('libwebp')]
# chafa is loaded on demand, so the build needs only its headers.
core_deps += dependency('chafa', include_type: 'system').partial_dependency(compile_args: true, includes: true)
