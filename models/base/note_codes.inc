// NOTE(code, level, words). A code is part of the JSON answers, so it is never renamed.

// models/glue
NOTE(lake_formation, assumption, "Lake Formation's fine-grained access takes a second driver, and a tenth "
     "of the other workers for user code. All are billed.")
NOTE(cores_dropped, assumption, "The job's own setting of {} executor cores is dropped: {} has {}.")
NOTE(assumed_heap, assumption, "{} is assumed to have a heap of {:g} GiB; AWS gives no figure.")
NOTE(no_glue_type, assumption, "Executors of {} and {:.3g} GiB of heap are no Glue worker type. Each is "
     "priced at vCPUs / 4 = {:g} DPU.")
NOTE(assumption_given, assumption, "{} is {:g}, as given, and not {:g}.")
NOTE(assumed_startup, assumption, "Billed time adds {:g} s of start-up that a log does not show "
     "(startup_seconds).")
NOTE(startup_not_used, warning, "startup_seconds is not used, since the job's own start-up time is known.")
NOTE(flex_wait, assumption, "A Flex run is assumed to wait {} to start, and {} in one run of ten "
     "(flex_wait_seconds, flex_wait_p90_seconds).")
NOTE(engine_speed_kept, assumption, "Glue {} changes the defaults, slots and price. Engine speed is "
     "unchanged from {}, unless you assume it: ‹assume=engine_speed=1.2›.")
NOTE(retired_version, warning, "Glue {} is past its end of life, and can start no runs.")
NOTE(over_worker_limit, warning, "AWS documents a limit of {} workers for {}.")
NOTE(over_dpu_quota, warning, "{:g} DPU is above AWS's default limit of {:g} at once in {}.")
NOTE(price, assumption, "Priced at ${:.4g} a DPU-hour: {} class, {}, Glue {}, {}.")
NOTE(scaled_price, assumption, "Priced at ${:.4g} a DPU-hour: {} class, {}, Glue {}, {}. That price is "
     "scaled from others, so check it.")
NOTE(region_price_assumed, warning, "No price is known for {}, so ${:.4g} a DPU-hour is assumed, as in most "
     "regions. Give the real one with ‹price_per_dpu_hour›.")
NOTE(graviton, assumption, "{} is given the price, memory and speed of its x86 twin, since none of its own "
     "is known.")
NOTE(unknown_version, warning, "The catalogue has no Glue {}, so it is priced and modelled as Glue {}. Add it "
     "with ‹catalogue›.")
NOTE(unknown_worker_type, warning, "The catalogue has no worker type {}, so it is priced at {:g} DPU a worker, "
     "from its record. Add it with ‹catalogue›.")
NOTE(automatic_version, assumption, "The version is \"auto\", which is taken as the newest: Glue {}.")
NOTE(scaling_profile, assumption, "The managed scaling profile is taken to act as Auto Scaling does, since "
     "its timings are not known.")
NOTE(shared_worker, assumption, "The one worker is assumed to hold the driver and one executor.")
NOTE(unread_arguments, warning, "Some or all of the job's {} cannot be read, and is left out.")
NOTE(locked_argument, warning, "The job's NonOverridableArguments hold {}, so no run can change it, and the "
     "job itself has to.")
NOTE(setting_needs_newer_spark, warning, "Glue {} has Spark {}, which has no {}, so that changes nothing.")
NOTE(default_version, assumption, "The log names no Spark version, so Glue {} is assumed.")
NOTE(version_from_spark, assumption, "Glue {} is inferred from Spark {}.")
NOTE(nearest_version, assumption, "No Glue version has Spark {}. The nearest, Glue {} with Spark {}, is "
     "assumed.")
NOTE(type_from_cores, assumption, "{} is inferred from executors of {}.")
NOTE(type_from_heap, assumption, "{} is inferred from executors of {} and {:g} GiB of heap.")
NOTE(type_with_other_heap, assumption, "{} is inferred from executors of {}. The log's heap is {:.3g} GiB, "
     "where Glue's would be {:g} GiB.")

// models/spark
NOTE(unused_setting, warning, "The model does not use {}, so it changes nothing here{}")
NOTE(unplanned_joins, warning, "The log has no plan for some joins, so {} leaves those as they ran.")
NOTE(script_pins_setting, warning, "The script sets {} to {}, which wins over --conf on Glue: make this "
     "change in the script.")
NOTE(all_scaled, assumption, "Scaled by {:g}: {}.")
NOTE(some_scaled, assumption, "Scaled by {:g}: {}. Kept at their size (see ‹grow›): {}.")
NOTE(sources_sized, assumption, "Scaled to the sizes that were given: {}.")
NOTE(sources_left_out, warning, "No size was given for {}, so that stays as large as in this run. Add a "
     "‹source› for each one that is larger in production.")
NOTE(source_sizes_assumed, warning, "No size was given for {}, so that is taken to grow {} times, as the rest of "
     "the sample does. Add a ‹source› for each.")
NOTE(scale_not_used, warning, "‹data_scale› changes nothing, since ‹source› sizes every source that it would.")
NOTE(sample_rates, assumption, "The run was mostly the JVM's warm-up, so each operator's usual rate fills in "
     "for what it could not show. A sample of about {} would show the job's own.")
NOTE(sample_has_few_rows, warning, "\"{}\" had only {} in the sample, too few to tell its cost or what it "
     "keeps. Run a sample of about {}.")
NOTE(sample_hides_skew, warning, "The sample cannot show skew in \"{}\", so its keys are taken to be even. A "
     "sample of about {} would, run with spark.sql.shuffle.partitions={:g} and "
     "spark.sql.autoBroadcastJoinThreshold=-1.")
NOTE(sample_join_is_empty, warning, "A join in \"{}\" matched no rows in the sample, so what follows it cannot be "
     "priced. Sample one table and keep the others' matching rows, or run a sample of about {}.")
NOTE(script_changed, assumption, "The script is the sample's: {}.")
NOTE(script_unchanged, assumption, "The sample has the same operators as production, so nothing changes. A "
     "change inside a UDF or an RDD's function is not seen.")
NOTE(new_source_size, warning, "Production does not read {}, so its size is assumed to be {}. Give it with ‹source›.")
NOTE(loop_kept, warning, "\"{}\" runs {} times in production and {} in the sample. It is taken for a loop "
     "over the data, and keeps production's count.")
NOTE(local_machine, assumption, "The log is of one machine, and these times are that machine's. For Glue's, "
     "give ‹workers› or a ‹worker_type›.")
NOTE(local_on_glue, assumption, "The log is of one machine, whose tasks are taken to run {:g} times as fast as "
     "Glue's (local_speed). That widens the range.")
NOTE(write_shuffle_kept, warning, "The shuffle before the write of {} is kept here, though Glue {} makes none "
     "by default.")
NOTE(write_shuffle_not_added, warning, "No shuffle is added before the write of {}, though Glue {} makes one "
     "by default.")
NOTE(join_changed, assumption, "The join in \"{}\" is {} at this size and threshold.")

// models/predict
NOTE(judged_on_largest_input, assumption, "Time and cost are for the typical input. Deadlines and memory "
     "are judged on the largest, {:.2f} times as much.")
NOTE(over_default_timeout, warning, "It needs {}, and Glue's default Timeout is {}. The job's own is not "
     "known: check it, or give ‹timeout›.")
NOTE(near_skew_threshold, assumption, "A hot partition is within a tenth of the size at which AQE splits it, so "
     "the range holds both outcomes.")
NOTE(thin_last_wave, assumption, "\"{}\" has {} tasks for {} slots, so its last wave is almost empty. A little "
     "less data or a few more slots would save a wave.")
NOTE(pruning_lost, assumption, "No broadcast prunes partitions here, so \"{}\" reads {:.3g} times as much.")
NOTE(bloom_filter_lost, assumption, "Spark makes no Bloom filter here, so \"{}\" shuffles about {:.3g} times as many "
     "rows.")
NOTE(runtime_filters_unknown, assumption, "Spark may use {} here, unlike in the recorded run. A log cannot show what "
     "that would save, so no saving is counted.")
NOTE(skew_split_changes, assumption, "AQE {} the hot partition of \"{}\" here, unlike in the recorded run.")
NOTE(sampled_again, assumption, "The partitions of \"{}\" are so uneven that Spark samples the largest twice.")
NOTE(assumption_without_effect, warning, "{} is given, but nothing in this prediction depends on it.")
NOTE(cache_now_fits, assumption, "The run's cache did not fit in memory. Here it does, so its misses are gone.")
NOTE(grouping_changes, assumption, "{} has {} {} files here, so Glue {} them. That changes the time abruptly.")
NOTE(speculative_copies, assumption, "A speculative copy is assumed to take the usual time for its amount "
     "of data, so it helps with a slow machine and not with skew.")
NOTE(s3_shuffle_times_kept, assumption, "Tasks keep the times that they had with their shuffle on S3.")
NOTE(s3_shuffle, assumption, "Shuffle files on S3 take no disk, and slow each task by "
     "s3_shuffle_bytes_per_second and s3_shuffle_block_seconds. S3's own charges are left out.")
NOTE(assumed_spill_rate, assumption, "The time that spill takes is assumed (spill_bytes_per_second).")
NOTE(heavy_gc, assumption, "The log shows heavy garbage collection, which is assumed to follow the heap "
     "that each slot has.")
NOTE(cache_overflows, warning, "{} of the cache does not fit in memory, and is read from disk or computed "
     "again.")
NOTE(workers_lost, assumption, "Each worker is assumed to be lost {:g} times an hour, with its shuffle files "
     "(flex_reclaims_per_worker_hour, worker_losses_per_hour). The figures are those of the median run.")
NOTE(task_failures, assumption, "Tasks fail by chance and are retried. The figures are those of the median "
     "run.")
NOTE(mostly_aborted, warning, "Most runs abort when a task fails too often. The figures are those of a run "
     "in which none fails.")
NOTE(failed_attempts_replayed, assumption, "This includes the {} of task time that the recorded run lost to"
     " failed attempts. Other configurations leave it out.")
NOTE(setting_needs_auto_scaling, warning, "{} changes nothing without ‹auto_scaling›.")
NOTE(setting_needs_speculation, warning, "{} changes nothing without spark.speculation=true.")
NOTE(assumed_arrivals, assumption, "Executors are assumed to arrive {:g} to {:g} s after Spark starts "
     "(first_executor_seconds, executor_spread_seconds).")
NOTE(auto_scaling, assumption, "Auto Scaling follows Spark's rules, as AWS publishes none: a worker arrives"
     " {} after it is asked for ({}), and goes after {} idle unless it holds shuffle files or cache. Glue "
     "may keep more workers, so take a saving as an upper bound.")
NOTE(shared_limit_reached, assumption, "Some tasks are held back by {} ({} = {:g}).")

// models/fit
NOTE(recorded_tasks_kept, assumption, "No rule of Spark's gives the recorded task count for {}, with "
     "{:.0f}% of the task time, so those keep their recorded tasks (see `gluesim inspect`).")
NOTE(hudi_replayed, assumption, "The job uses Hudi. Its stages keep the parallelism that it set or took from "
     "its input; how it would size files for other data is not modelled.")
NOTE(own_split_size, assumption, "Iceberg's default splits do not give the tasks that read {}, so it is taken "
     "to have splits of {}.")
NOTE(unsized_table_scan, assumption, "The log has no file sizes for the Iceberg scan of {}, so it keeps its "
     "tasks on every cluster and Glue version.")
NOTE(database_saturated, assumption, "The database of stage {} gave about {} rows a second however many tasks "
     "used it, from {} up. More connections do not speed it up.")
NOTE(database_kept_up, assumption, "The database of stage {} served {} connections as fast as fewer, and is "
     "assumed to serve more alike.")
NOTE(database_unknown, assumption, "The log cannot show whether the database limits stage {}, so twice the "
     "connections are assumed to be {:.1f} times as fast. A log with another number of them settles it.")
NOTE(partial_run_left_out, warning, "{} does not inform the runtime, since {}.")
NOTE(count_includes_driver, assumption, "{}={} counts the driver's cores too. It is taken as Glue's "
     "default, and follows the executors' cores.")
NOTE(count_set_by_hand, assumption, "{}={} is not the cluster's {} cores, so it is taken as set by hand and"
     " stays the same on other clusters.")
NOTE(default_shuffle_partitions, assumption, "The run had Spark's own 200 shuffle partitions, so they stay "
     "the same on other clusters. Glue would set them to the cluster's cores.")
NOTE(several_runs, assumption, "Fitted to {} runs. Today's cluster and input are those of the first run "
     "with the median input.")
NOTE(unused_scenario_setting, warning, "The scenario sets {}, which the model does not use{}")
NOTE(ceiling_from_peak, assumption, "The log's ceiling of {} executors is past Glue's limits, so its peak of "
     "{} is taken as the ceiling.")
NOTE(observed_run_fails, warning, "{}: {}: this run finished, but by the scenario it fails: {}")
NOTE(observed_run_unexplained, warning, "{}: {}: this run took {}, and the calibrated scenario gives {}, so"
     " its range is wide; check the steps.")
NOTE(calibrated, assumption, "Calibrated on {}: its work takes {:.2f} times the scenario's time, and starts"
     " {:.0f} s {}.{}")
NOTE(died_with_unknown_limit, warning, "{} How much of it that cluster had is unknown, so none is ruled "
     "out.")
NOTE(died_of_shortage, warning, "{} It needed more than {}. {} {}")
NOTE(metrics_of_no_run, warning, "the metrics are of none of these runs, by id or by time, and are left out")
NOTE(run_dated_ahead, warning, "run {} is dated {} after the other runs, so it is counted as of {}; check its "
     "date")
NOTE(repeated_run, warning, "{} is of the same run as {}, which counts once")
NOTE(driver_log_left_out, warning, "{} is left out, since an event log tells more than a driver log")
NOTE(record_says_failed, warning, "its record says that the run ended as {}{}{}")
NOTE(record_has_other_version, warning, "{}: its record says Glue {}, which has no Spark {}; the log is "
     "believed")
NOTE(record_has_other_cores, warning, "{}: its executors have {}, where its record's {} has {}")
NOTE(record_shorter_than_log, warning, "{}: its record's ExecutionTime of {} is shorter than the log, so it"
     " is not used; is it of this run?")
NOTE(recorded_startup, assumption, "Billed time adds {} that the log does not show, from the run's record.")
NOTE(long_startup, warning, "{}: the run was billed for {} more than its log shows; that time is taken to "
     "be the same on any cluster")
NOTE(no_record_of_run, warning, "{}: none of the run records is of this run, by id or by time")
NOTE(record_taken_for_run, warning, "{}: the one run record is taken to be of this run, though neither its "
     "id nor its time shows that")
NOTE(driver_log, warning, "a driver log has task times but no sizes, so file splits, AQE, skew, spill and "
     "memory cannot be planned again: other clusters get the recorded tasks, and SQL settings change "
     "nothing. For an event log, run with --enable-spark-ui true and --spark-event-logs-path")

// models/inputs
NOTE(log_clock_set, warning, "The times of the jobs lie outside the application's own, so the log has been "
     "edited or a clock was set. The jobs are taken to start with the application.")
NOTE(archive_cut_short, gap, "The archive is cut short, so files may be missing from it. Copy it again.")
NOTE(log_has_no_beginning, gap, "The beginning of the log is missing, with the jobs in it. For a rolling "
     "log, give its folder.")
NOTE(log_has_no_start, gap, "The application's start event is missing, so time counts from the first event.")
NOTE(log_has_no_settings, gap, "The environment event is missing, so the run's Spark settings are unknown.")
NOTE(damaged_lines, gap, "Skipped {} that could not be read as Spark events, starting at {}.")
NOTE(damaged_plans, gap, "Skipped {}.")
NOTE(job_starts_missing, gap, "The start event is missing for {}.")
NOTE(stage_starts_missing, gap, "Only task events are left of {}.")
NOTE(query_starts_missing, gap, "The start event is missing for {}.")
NOTE(executor_starts_missing, gap, "The arrival of {} is missing, and is taken from the first task on each.")
NOTE(stages_without_job, gap, "No job's events are left for {}.")
NOTE(stage_ends_missing, gap, "The completion event is missing for {}.")
NOTE(job_ends_missing, gap, "The end event is missing for {}, so the end of the last stage stands in for "
     "it.")
NOTE(query_ends_missing, gap, "The end event is missing for {}.")
NOTE(task_ends_missing, gap, "The end events of {} of {} are missing, in {}. Spark drops events when its "
     "queue is full: raise spark.scheduler.listenerbus.eventqueue.capacity.")
NOTE(log_cut_off, gap, "The log is cut off {}, after {}, so the rest of the run is missing. The run was "
     "killed or still going.")
NOTE(log_has_no_end, gap, "The application's end event is missing. Every job ended, so the run is taken to "
     "stop at its last event.")
NOTE(run_stopped_early, gap, "The application ended with no end event for {}, so the run was stopped early.")
NOTE(run_failed, warning, "The run failed: {}")
NOTE(log_has_no_tasks, warning, "The log has no tasks.")
NOTE(streaming_query, warning, "The run has a streaming query, whose length follows the clock, not the "
     "cluster.")
NOTE(later_attempt, warning, "This is attempt {} of the application. The earlier ones are not counted.")
NOTE(parts_missing, gap, "The rolling log lacks {} {}, with the jobs there.")
NOTE(parts_cut_off, gap, "The end is missing from {} of the rolling log, with the jobs there.")
NOTE(last_part_missing, gap, "The rolling log is marked as finished, so its last part is missing.")
NOTE(log_compacted, gap, "The rolling log was compacted up to part {}, which drops finished jobs. Leave "
     "spark.history.fs.eventLog.rolling.maxFilesToRetain unset to keep them.")
NOTE(whole_second_times, warning, "The log's times are whole seconds, so gaps between tasks are rough. The "
     "JSON of `aws logs` has milliseconds.")
NOTE(assumed_cores, warning, "The log does not give the executors' cores, so {} are assumed, the most that "
     "were seen in use.")
NOTE(driver_log_has_no_start, gap, "The log's start is missing. Save the whole log stream, from its first "
     "event.")
NOTE(job_lines_missing, gap, "Lines are missing: the log does not say which job ran {}.")
NOTE(task_lines_missing, gap, "Lines are missing: the ends of {} are not in the log.")
NOTE(run_failed_by_driver_log, warning, "The run failed, by its driver's log.")
NOTE(driver_log_cut_off, gap, "The log is cut off during a job. `aws logs get-log-events` returns one page,"
     " and `gluesim fetch` all of them.")
NOTE(driver_log_has_no_end, gap, "The application's end is missing. Every job ended, so the run is taken to "
     "stop at the last line.")
NOTE(unused_metric, warning, "{}: the series {} is no metric that gluesim uses, and is left out")
NOTE(later_pages_missing, warning, "{} ends with a NextToken, so its later pages may be missing")
NOTE(older_runs_missing, warning, "{} is one page, which ends with a NextToken, so older runs are missing. "
     "Save `aws glue get-job-runs` without --max-items or --no-paginate.")
NOTE(file_in_every_partition, assumption, "Every task is assumed to write a file to each of the {} "
     "partitions of {} (\"partitions_per_task\").")
NOTE(undistributed_by_version, assumption, "Before Glue 5.0, Iceberg does not shuffle by partition before it "
     "writes {}. Set \"cluster_first\" where the table asks for that.")
NOTE(default_rates, assumption, "Task times come from default rates, not from a run of this job, so the "
     "range is wide. List real runs under \"observed\", or give gluesim an event log, to narrow it. The "
     "script takes {} to start (script_start_seconds).")
NOTE(unused_limit, warning, "nothing names this in its \"limit\", so it holds nothing back.")
NOTE(unused_step, warning, "no \"write\", \"count\" or \"collect\" needs this step, so Spark never runs it.")
NOTE(unused_source, warning, "no action reads this source.")
NOTE(unused_rates, warning, "every task's time is given, so no rate is used.")
NOTE(saved_assumption, assumption, "{}")
NOTE(saved_warning, warning, "{}")
NOTE(plan_is_partial, warning, "The plan is targeted or defers changes, so it may leave Glue jobs out.")
NOTE(nested_stack, warning, "Jobs in the nested stack {} are not seen; check its template too.")
NOTE(template_defaults, warning, "The template's defaults are taken for {}; ‹parameter=NAME=VALUE› sets "
     "another value.")

// models/whatif
NOTE(plan_names_no_version, warning, "{}: it names no Glue version, so Glue will pick one; the scenario's "
     "is assumed.")
NOTE(plan_version_is_auto, warning, "{}: its Glue version is \"auto\", and a job keeps its version until an "
     "upgrade is approved; the scenario's is assumed.")
NOTE(new_job_scales, warning, "{}: a new job on Glue {} gets the managed scaling profile unless it sets "
     "--scaling-profile to disabled; it is checked {} it.")
NOTE(script_moves, warning, "{}: its script's location changes; the scenario describes the script as it "
     "was.")
NOTE(unused_planned_settings, warning, "{}: the model does not use {}.")
NOTE(script_pins_planned_setting, warning, "{}: the script sets {}, and wins over --conf.")
NOTE(deployed_job_refused, warning, "{}: as deployed, {}; the scenario stands for it.")
NOTE(job_not_in_plan, warning, "The plan has no job {}, so it is checked on its own cluster{}")
NOTE(scripts_not_seen, info, "The plan gives each job's cluster and arguments. Changes to a script are not "
     "seen.")
NOTE(template_has_no_history, info, "A template has no history, so \"before\" is each scenario's own "
     "cluster; ‹deployed› names the template in use.")
NOTE(unknown_at_plan_time, warning, "{}: the plan does not know {}.")
NOTE(judged_at_p50, info, "Everything is judged on the predicted run, the 50th percentile.")
NOTE(judged_at_p90, info, "Runtime limits are judged at the 90th percentile{}; cost and drift on the "
     "predicted run, the 50th.")
NOTE(held_by_quota, warning, "The quota holds back {}. Glue makes such a run wait only with job run queuing"
     " on; otherwise it fails.")
NOTE(runs_overlap, warning, "A run lasts longer than the time between runs. Runs that overlap share the "
     "quota, which is not modelled.")
NOTE(pipeline_range, assumption, "The pipeline's range has every job at its own 10th, and then its 90th, "
     "percentile. Deadlines are judged on the latter.")
NOTE(partial_run_compared, warning, "A run is compared on its recorded part alone: {}")
NOTE(today_from_records, assumption, "Today's time and cost are the median of {} that succeeded on {}.")
NOTE(curve_from_records, assumption, "The curve passes through the {} sizes whose runs {}.")
NOTE(input_from_records, assumption, "Time follows the bytes read to the power of {:.2f}, as it did from {} to "
     "{}.")
NOTE(runs_not_priced, warning, "{} cannot be priced, and the bill lacks that: {}")
NOTE(bounds_from_metrics, assumption, "The bounds rest on the metrics of run {}, which kept at most {:.0f} "
     "of its {} busy.")
NOTE(heap_not_measured, warning, "the metrics do not show the executors' heap, so no size below the busy "
     "executors is picked")
NOTE(newest_run_failed, warning, "the newest run ended as {}")
NOTE(definition_changed, warning, "the job is now defined with {}, but \"today\" is its last good run")
NOTE(estimate_ruled_out, warning, "{}")
NOTE(history_prices, assumption, "Costs are at the prices of {}, in each run's class and Glue version.")

NOTE(heavy_runs_not_covered, warning, "Heavy runs: {} of the {} on record {}. No log or metric shows what "
     "they need, so nothing is cut. Fetch run {}.")
NOTE(heavy_runs_failed, warning, "Heavy runs: {} of the last five weeks failed or timed out, after up to {}. No "
     "log shows what they need, so nothing is cut. Fetch run {}.")
NOTE(heavy_runs_judged, assumption, "Heavy runs: deadlines, memory and the Timeout allow for run {}, which "
     "took {}.")
NOTE(slowdown_spent, assumption, "The job took {} on its earlier cluster, so the slowdown counts from that.")
NOTE(screened, assumption, "The job loops, so the configurations that are not named were simulated on a few of its rounds.")
NOTE(seed_not_used, warning, "A sweep makes the same draws whatever the seed, so that its pick cannot move.")
NOTE(pick_has_risk, warning, "You listed {}, so it competes freely. {}")
NOTE(metrics_too_coarse, warning, "the metrics of run {} have one value every {}, which hides bursts; fetch "
     "them with a period of 60 s")

// Why a candidate cannot be picked, in the order that they are listed.
NOTE(candidate_fails, info, "It fails: {}")
NOTE(over_budget, info, "It is over the budget.")
NOTE(over_budget_in_the_month, info, "With the heavy runs, its mean run is over the budget.")
NOTE(near_limit, info, "It is too close to a limit: {}")
NOTE(near_deadline, info, "It is too close to the deadline, going by the ranges of its neighbours.")
NOTE(often_late, info, "It misses the deadline in more than one run of ten.")
NOTE(late, info, "It misses the deadline.")
NOTE(late_on_heavy_runs, info, "The job's heavy runs would miss the deadline.")
NOTE(risk_to_heavy_runs, info, "It has less than today, and nothing shows what the heavy runs need.")
NOTE(risk_of_filling, info, "The heavy runs would bring it close to a limit of memory or disk.")
NOTE(risk_to_python, info, "It has {} of the memory for the driver and {} for each Python task, and no log "
     "shows what Python needs.")
NOTE(risk_to_driver, info, "It has {} of the driver's memory, and no log shows that the driver has room.")
NOTE(risk_to_disk, info, "It has less disk, and a driver log does not show what the job needs.")
NOTE(risk_to_database, info, "It opens {} database connections, against {} today, and no limit is known.")
NOTE(risk_of_auto_scaling, info, "It does not win by 10% if workers come late and leave late, and AWS "
     "publishes neither time.")
NOTE(risk_of_other_setup, info, "No run shows the job on it, and it does not win by 10% with that doubt.")
NOTE(smaller_data, info, "The choice is made on the largest data scale.")
NOTE(partial_evidence, info, "The run that it is predicted from is partial.")

// models/answers
NOTE(skipped, warning, "Skipped: {}")
NOTE(compared_as_recorded, warning, "the two runs are compared as recorded; CONFIG applies to the findings")
NOTE(partial_export, warning, "the export covers only the recorded part of the job: {}")
NOTE(export_of_failure, warning, "the export shows the run as if it finished, but it is predicted to fail: "
     "{}")
NOTE(partial_scenario, warning, "The scenario is marked as partial: {}")
NOTE(no_rules, warning, "No stage has a rule, because {}")
NOTE(not_read, warning, "{}")
NOTE(aws_refused, warning, "{}")
NOTE(sized_by_state, warning, "The state {} gives its job a size of its own, so make any change there, and not in the job.")
NOTE(not_mapped, warning, "Not mapped: {}")
NOTE(job_has_fixed_time, warning, "No log is here for {}, so each keeps its size and its usual time.")
NOTE(job_has_no_input, warning, "Nothing is here for {}. Fetch them, or point each one's \"input\" at a log or "
     "a scenario.")
NOTE(pattern_not_used, warning, "{}: no job's name matches {}")
NOTE(fleet_price_given, assumption, "Every DPU-hour is priced at {}.")
NOTE(fleet_prices, assumption, "Prices are those of {}, in each job's class and Glue version.")
