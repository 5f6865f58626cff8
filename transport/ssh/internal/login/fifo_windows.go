package login

import (
	"errors"
	"os"
)

func openFIFO(string) (*os.File, error) { return nil, errors.ErrUnsupported }
