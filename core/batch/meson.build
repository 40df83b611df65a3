core_sources += files(
  'batch.c', 'crash_handler.c', 'file_set.c', 'fingerprint.c', 'input_discovery.c', 'job.c', 'job_outputs.c',
  'job_stats.c', 'output_names.c', 'output_pattern.c', 'overwrite_guard.c', 'paths.c', 'plan.c', 'process_pool.c',
  'report.c', 'report_file.c', 'worker.c',
)
core_sources += files(
  'clip_timing.c', 'describe.c', 'dimensions.c', 'job_scene.c', 'standard_input.c', 'stroke_drawing.c',
  'variant_list.c', 'views.c',
)
