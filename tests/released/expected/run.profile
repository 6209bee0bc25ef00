profile exits with 0
 6.67 ms 66.7% 40 100.0% 0.0% /tmp/racetape-programs-0/loop_carried_scalar.cu:12
 3.33 ms 33.3% 20 25.0% 75.0% /tmp/racetape-programs-0/loop_carried_scalar.cu:11
record exits with 0
dump exits with 0
timing kernel="_Z7iteratePKfPfi" launches=200 nanoseconds=10000000
samples kernel="_Z7iteratePKfPfi" file="/tmp/racetape-programs-0/loop_carried_scalar.cu" line=11 all=20 at_memory=5 at_barriers=15
samples kernel="_Z7iteratePKfPfi" file="/tmp/racetape-programs-0/loop_carried_scalar.cu" line=12 all=40 at_memory=40 at_barriers=0
