test_programs += [
  {'name': 'output', 'sources': files('test_writer.c', 'frames.c'), 'threaded': true,
   'link_args': ['-Wl,--wrap=open64,--wrap=fsync']},
  {'name': 'output-png', 'sources': files('test_png.c', 'frames.c'), 'threaded': true},
  {'name': 'output-gif', 'sources': files('test_gif.c', 'frames.c'), 'threaded': true},
  {'name': 'output-formats', 'sources': files('test_formats.c', 'frames.c')},
  {'name': 'output-marks', 'sources': files('test_marks.c', 'frames.c')},
  {'name': 'output-ffmpeg', 'sources': files('test_ffmpeg.c', 'frames.c')},
  {'name': 'subprocess', 'sources': files('test_subprocess.c')},
]
