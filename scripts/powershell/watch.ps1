# The verbs inspect and wait.

function Invoke-Inspect {
    Open-Directory
    foreach ($run in Select-Run) { Send-Block $run }
}

# Watch-Run follows a run that has been reported, and returns it when it is over.
# Step is called between looks.
function Watch-Run([hashtable]$Run, [scriptblock]$Step) {
    $place = Get-Place $Run
    while (-not (Test-Over $Run)) {
        Wait-Record $Run 400
        & $Step
        $Run = Update-Run $Run
        $before = $place
        $place = Get-Place $Run
        if ($place -ne $before -and -not (Test-Over $Run)) { Send-Block $Run }
    }
    return $Run
}

function Invoke-Wait {
    Open-Directory
    $run = @(Select-Run)[-1]
    Send-Block $run
    if (-not (Test-Over $run)) { Send-Block (Watch-Run $run {}) }
}
