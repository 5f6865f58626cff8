# Every variable of the sh host program. POSIX sh has only global variables, so
# the tests in internal/host/posix hold the other files to what this one declares.
# Each starts empty, and one that the login exported is put aside for the payload.
#
# Two families are not listed:
#   req_NAME    the request's fields, from internal/host/protocol/fields.go; never assigned
#   castoff_*   what the client sends: castoff_program is the text for a second shell,
#               castoff_request the request's assignments, castoff_password sudo's
#
# Times are in hundredths of a second. RUN is a run's absolute folder, an ENTRY
# is "NAME/FOLDER" below $jobs, and a PROCESS is "PID START".

# Functions answer in variables rather than through $(...), because on a busy host
# the forks decide the speed. The next call may overwrite an answer.
result='' # the answer of any function that has just one
clock=''  # read_clock
beat=''   # read_beat
inode=''  # read_size
runs=''   # list_runs: ENTRY words
self=''   # identify: this shell's PROCESS
part='' part_start='' log_start='' # find_part
blind=''  # observe, scan_tree: processes could not be looked at

began='' elapsed='' # the stopwatch
timer=''            # the pid of this shell's timer
own_pid=''          # try's, at a glance
no_forks=''         # bash has given up on them
complained=''       # a trouble that goes on has been named

# look_up's answer.
p_pid='' p_parent='' p_session='' p_start='' p_state=''

# The record that was loaded last. docs/protocol.md explains its lines.
r_folder='' # its RUN
r_lines='' # all of them, marked for the client
r_torn=''  # a newline, if the last was cut short
r_created='' r_boot='' r_digest='' r_heartbeat='' r_privilege='' r_group='' r_slots='' r_queued=''
r_launcher='' r_supervisor='' r_method='' r_tree='' r_payload=''
r_stop='' r_stopper='' r_survivors='' r_swept='' r_shutdown='' r_flushing='' r_flushed='' r_exit='' r_exit_clock=''
r_pause='' # retry, reboot or resume, between two attempts
r_offset='' r_hook='' r_ending=''

# What observe saw of that run.
launcher_up='' supervisor_up='' payload_up='' rebooted=''

# Set once, as a call begins.
newline=''
proc=''        # Linux's /proc is usable
boot=''        # names this boot of this machine or container
uid=''         # the effective user
home=''        # the login's, also under sudo
login_umask='' # the login's; ours is 077
dir=''         # the job directory
host_dir=''    # this machine's folder in it
jobs=''        # the folder of its jobs
job_dir=''     # the named job's

# A call that waits.
slept=''        # since the last tick
place=''        # the watched run's place in its queue, as last reported
polls=''        # how often it has been looked at
last_record=''  # its record, once its folder has been deleted
offset=''       # the next byte of its log to send
log_inode=''    # its log's, when first seen
probe=''        # the pid of a --ready command
port_lister=''  # what shows the ports that listen: proc, netstat or ss
any_live=''     # a list has shown a live run
waiting=''      # an ENTRY for each run in that list that waits for a place
account=''      # whom sudo is to make us, if not root
sudo_options='' # what sudo was found to need

# A launch.
login_name='' # looked up only where systemd runs
cgroup=''   # the launcher's, if systemd runs here
scope=''    # the kind of systemd scope that we may make: system or user
methods=''  # the ways out of the session to try, in order
unit=''     # the scope's name; empty until a supervisor has been started
salt=''     # the job's
digest=''   # the request's
decision='' # new, own, kept or skipped
subject=''  # the RUN that the launch answers for
claimed=''  # that RUN, while it is this launch's to remove
number=''   # of the job's latest run, with a 1 in front
ahead=''    # an ENTRY for each live run before this one
queued=''   # the new run has to wait for a place
outcome=''  # as the client is told
ready=''    # likewise
concluded='' # the call has its answer
inherited='' # redirections that close the caller's descriptors
written=''  # the file that was written last
hint=''     # a standalone launcher's, until its error is printed

# A supervisor.
supervisor=''     # its PROCESS
signalled=''      # it has caught a signal
shutdown_ahead='' # a shutdown has ended a run before its own
workdir=''        # the payload's working folder
command=''        # the payload's command, as quoted words
problem=''        # why the payload cannot start
sleeper=''        # the pid of sleep_or_alarm's sleep
alarmed=''        # SIGVTALRM has come
tree=''           # the words of its record's tree line
relay=''          # the pid of the log's relay
timekeeper=''     # the pid of the shell that keeps the time limit
enforcer=''       # the pid of the shell that ends the tree at that limit
watched=''        # the timekeeper's RUN, for its trap
log_seen=''       # how the log looked to the timekeeper
quiet_since=''    # the stopwatch's time when that last changed
idle=''           # the stop line's last words, once --idle-limit has passed

# A supervisor that waits for a place.
dozing=''   # its RUN, while it has promised to wake those behind
blocker=''  # the RUN that is reason enough to wait, if one is
promised='' # that one will wake us
can_wake='' # SIGURG reaches us
woken=''    # it has come
use_perl='' # perl can be the ticker
ticker=''   # the pid of what ends each pause
ticking=''  # that pause's length

# A supervisor whose payload may start more than once.
stage='' attempt='' # of its latest start
retried=''          # how many retries have been used
last_code=''        # its exit code, or "-" if a reboot ended it
next_start=''       # retry or reboot, once that is in the record
again=''            # set once the first start is past: how the record's line for a later one begins

# With --reboots.
vault=''         # the RUN that root uses, once there is one
vault_program='' # the file in it that the hook and the owner run
public=''        # the RUN in the job directory
owner_ids=''     # that directory's "UID GID GROUPS", a line each
program_text=''  # castoff_program, and "end"
first_workdir='' # the working folder as it was found, with no link in its path
safe_path=''     # the part of the first stage's PATH that only root can write
sudo_user='' sudo_ids=''
origin=''        # the clock from which the time limit runs
refusal=''       # why the host would not reboot
hook_unit='' hook_link=''

# A run's processes.
members='' # "PID:START" words
groups=''  # "-ID" for each process group that is wholly the run's
spared=''  # the pid of a server that the run started, and this call came in through
stat=''    # what /proc or ps said of one process
frozen=''  # the groups, and single pids, that freeze has stopped
stoppers='' # a stop's "PID:ENTRY" words

# A stop of many ended runs.
ended=''      # their ENTRY words
trees=''      # their marks, a line each
sweeping=''   # this shell is sweeping them
owners=''     # "PID:START=ENTRY" for each of their processes
ever_owned='' # the same, from every scan
settled=''    # "=CODE:ENTRY" for each that needs no stop_run

# The login's own variables that would change what a command prints.
BLOCK_SIZE='' LS_BLOCK_SIZE='' TIME_STYLE='' CLICOLOR_FORCE='' GREP_OPTIONS='' PS_PERSONALITY='' CMD_ENV=''
SYSTEMD_COLORS='' PERL5OPT='' _POSIX2_VERSION=''

# The rest are local. A function sets one before it reads it, and nothing that it
# calls sets the same one.
answer='' argument='' autogroup='' before='' block='' blocked='' busy='' by='' call='' cancelled='' caught='' code=''
count='' delay='' details='' due='' each='' effective='' elsewhere='' ended_at='' entry='' fact='' file='' folder=''
fed=''
foreign='' found='' heard='' holder='' id='' key='' known='' label='' left='' level='' limit='' line='' locked=''
looks='' lost='' mark='' member='' method='' name='' nearest='' own_cgroup='' owner='' packed='' pause='' pid='' privilege=''
relay_pid='' relay_start='' replaced='' rival='' rivals='' rounds='' run='' same='' service='' setting='' settings=''
shell='' since='' start='' started_at='' state='' step='' still='' stopped='' stopper='' stored=''
succeeded='' survivor='' taken='' target='' tool='' touched='' tries='' trouble='' unsets='' until='' user='' value=''
cause='' doublings='' entries='' errand='' event='' first='' given_up='' mounts='' nap='' needed='' others='' own_group='' own_groups='' ancestor=''
place_for_hook='' real_path='' rest='' scope_option='' second='' shared='' spent='' spent_at='' stays='' stray='' verdict='' wanted=''
waited='' way='' why='' word='' words='' worst=''
copied='' half='' candidate='' follower='' interval='' listing='' shielded_code=''
