# IMPALA with scalable_agent's defaults, on its simplest level
algo: impala
level_name: seekavoid_arena_01
