core_sources += files('effect_checks.c', 'fixture.c', 'rows.c', 'stage_checks.c', 'stages.c', 'validate.c', 'watchdog.c')
core_sources += files('curve_stages.c')
