# The verb wait.

# Watch-Run follows a run that has been reported, and returns it when it is over.
# Step is called between looks.
function Watch-Run([hashtable]$Run, [scriptblock]$Step) {
    $progress = Get-Progress $Run
    $due = Get-Deadline 200
    while (-not (Test-Over $Run)) {
        Wait-Record $Run 400
        & $Step
        $Run = Update-Run $Run
        $before = $progress
        $progress = Get-Progress $Run
        if ($progress -ne $before -and -not (Test-Over $Run)) { Send-Block $Run }
        if ((Get-Clock) -ge $due) {
            # A log that is locked is no reason to end the wait.
            try { Send-Growth $Run } catch { [void]$_ }
            Send-Line "now $(Get-Time)"
            $due = Get-Deadline 200
        }
    }
    return $Run
}

function Invoke-Wait {
    Open-Directory
    $run = Get-Latest @(Select-Run)
    Send-Result $run
    if (-not (Test-Over $run)) { Send-Result (Watch-Run $run {}) }
}
