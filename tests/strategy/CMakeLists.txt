file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(simulate ${sources})
target_link_libraries(simulate PRIVATE forge_core)
add_dependencies(simulate bisect-bayes)

# property(NAME "OPTIONS" CLAIM...) runs seeded searches and checks the figures. The seeds are few,
# so the bounds are loose; tests/bench holds the exact figures.
function(property name options)
    separate_arguments(options)
    add_test(NAME strategy/${name}
        COMMAND simulate $<TARGET_FILE:bisect-bayes> --seeds 8 ${options} ${ARGN})
endfunction()

set(right "right>=1" "found>=1")
set(clear "no_regression>=1")

property(quiet_metric "--noise .02 --seeds 20" ${right} "cost<=115" "in_interval>=0.8")
property(noisy_metric "--noise .05 --seeds 20" ${right} "cost<=145")
property(very_noisy_metric "--noise .1 --seeds 4" ${right})
property(flaky_test "--fail-after .5 --seeds 20" ${right} "cost<=175")
property(flaky_on_both_sides "--fail-before .1 --fail-after .6" ${right})
property(spikes "--noise .05 --spikes .1 --spike-size 1" ${right})
property(drift "--noise .03 --drift .003" ${right})
property(higher_is_better "--noise .03 --higher" ${right})
property(zero_level "--noise .02 --additive --level 0" ${right})
property(negative_level "--noise .03 --additive --level -100" ${right})
property(step_of_the_size_to_report "--noise .03 --effect .1" ${right} "tests<=80")
property(threshold "--noise .02 --effect .06 --threshold 103" ${right})

# A visit that falls into a slow phase, or an odd build, must not decide anything.
set(phases "--noise .03 --bursts .02 --spike-size .2")
property(slow_phases "${phases} --first-seed 140 --seeds 30" ${right} "cost<=165")
property(slow_phase_at_the_good_end "${phases} --first-seed 21 --seeds 1" ${right})
property(slow_phase_at_the_bad_end "${phases} --first-seed 12 --seeds 7" ${right})
property(long_slow_phases "${phases} --bursts .005 --burst-runs 20 --timed-bursts" ${right})
property(slow_phases_and_no_regression "${phases} --bursts .05 --regressed 0 --seeds 30" ${clear})
property(slow_phases_and_a_threshold "${phases} --threshold 107 --seeds 15" ${right})
property(slow_phases_and_several_series "${phases} --series 4 --regressed 2 --commits 64" ${right})
property(slow_phases_on_four_cards "${phases} --width 4 --card-bursts --timed-bursts" ${right})
property(builds_differ "--noise .01 --visit-noise .05 --commits 16 --seeds 30" ${right})
property(builds_differ_on_two_cards "--noise .01 --visit-noise .05 --commits 16 --width 2" ${right})
property(ends_are_visited_twice "--noise .01 --regressed 0" ${clear} "builds>=4" "max_builds<=4")
property(ends_are_visited_twice_on_two_cards "--noise .01 --regressed 0 --commits 1 --width 2"
    ${clear} "builds>=4")
property(no_budget_for_a_second_visit "--noise .01 --regressed 0 --max-tests 5" "undecided>=1")

# git bisect takes 10 builds for 1,024 commits, and the ends add two.
property(deterministic_test "--no-hints --fail-after 1 --build-cost 0" ${right} "max_builds<=13")
property(deterministic_metric "--no-hints --build-cost 0" ${right} "max_builds<=13")
property(exact_test "--no-hints --fail-after 1 --exact" ${right} "max_builds<=12" "tests<=12")
property(dear_builds "--no-hints --noise .05 --build-cost 300 --seeds 4" ${right} "builds<=14")

property(merges "--noise .03 --merges .15 --forks 2 --commits 200" ${right})
property(older_fault "--fail-after 1 --forks 1 --fork-offset .15 --commits 6 --no-hints --seeds 20"
    "older_fault>=0.1" "blamed<=0")
property(two_commits "--noise .05 --commits 1" ${right})
property(broken_commits_elsewhere "--noise .02 --broken-share .1" "blamed<=0" "covered>=1" "found>=0.5")
property(timeouts "--noise .05 --timeouts .05" "blamed<=0" "covered>=1")
property(broken_culprit "--fail-after 1 --broken 10 --broken-culprit"
    "ambiguous>=1" "covered>=1" "candidates<=11")
property(long_broken_stretch "--fail-after 1 --broken 300 --broken-culprit --seeds 2"
    "ambiguous>=1" "covered>=1" "max_builds<=50")

property(wrong_hints "--noise .05 --wrong-hints" ${right} "cost<=225")
property(stored_results "--noise .05 --stored-every 16 --stored-scale 3" ${right} "cost<=100")
property(misleading_stored_results "--noise .05 --stored-every 16 --wrong-stored" ${right})

property(four_series "--noise .05 --series 4 --regressed 4 --seeds 2" ${right} "cost<=357")
property(two_steps "--noise .03 --steps 2 --seeds 4" ${right})
property(improvements "--noise .03 --effect .4 --improvements 2 --seeds 4" ${right})
property(many_unchanged_series "--noise .03 --series 200 --commits 64 --seeds 1" ${right})
property(missing_values "--noise .03 --series 3 --late-series 1 --gaps .1 --seeds 4" ${right})

property(no_regression "--noise .05 --regressed 0 --seeds 20" ${clear})
property(no_regression_under_drift "--noise .02 --regressed 0 --drift .005" ${clear})
property(change_too_small "--noise .01 --effect .05" ${clear})
property(never_fails "--fail-after 0" ${clear} "builds<=2")
property(always_fails "--fail-before 1 --fail-after 1" "good_is_bad>=1")
property(good_end_past_threshold "--noise .02 --threshold 90" "good_is_bad>=1")
property(gradual_change "--noise .01 --steps 0 --ramp .3 --seeds 3" "undecided>=1" "blamed<=0")
property(out_of_budget "--noise .1 --max-tests 20" "undecided>=1" "covered>=1")
property(low_confidence "--noise .03 --confidence .5" "found>=1")
property(calibration "--noise .07 --confidence .8 --commits 64 --seeds 60" "true_error<=0.2")

# Tuned git bisect takes 192.
property(four_cards "--noise .05 --width 4 --card-spread .03" ${right} "wall<=77")
property(unlike_cards "--noise .03 --width 4 --card-spread .25 --seeds 20" ${right}
    "change_error<=0.04")
property(resumes "--noise .05 --merges .1 --broken-share .05 --resume --seeds 2" "blamed<=0")
if(NOT FORGE_SANITIZE)
    property(long_history "--noise .02 --commits 100000 --merges .1 --stored-every 16 --seeds 1"
        ${right})
endif()
