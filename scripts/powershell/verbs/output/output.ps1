# castoff output: the verb values. The client reads the format.

# Select-Source returns the run whose outputs and results are meant. One that has
# been pruned counts if the call names it, or if the job has no other.
function Select-Source {
    try { return Select-Current } catch {
        if ($_.Exception.Data['code'] -ne 'no-job' -or -not ($retained = Find-Retained)) { throw }
        return $retained
    }
}

function Find-Retained {
    $chosen = $null
    foreach ($job in Get-Job $Request['name']) {
        foreach ($run in Get-Retained $job) {
            if ($chosen -and $Request['run']) { Exit-Call refused "more than one run begins with $($Request['run'])" 'give --run more of the id' }
            # Times have ten digits, so they can be compared as text.
            if (-not $chosen -or (Get-Word $run created) -ge (Get-Word $chosen created)) { $chosen = $run }
        }
    }
    return $chosen
}

function Invoke-Values {
    Open-Directory
    Send-Block (Select-Source)
}
