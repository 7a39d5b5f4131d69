hotloop_add_sources()
hotloop_embed(report_styles tools/report/report.css)
