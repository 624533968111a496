"""``python -m extda.datasets`` downloads the gas data."""

from extda.datasets import download_gas_drift

if __name__ == "__main__":
    try:
        print(f"The gas data is in {download_gas_drift()}")
    except OSError as error:
        raise SystemExit(str(error)) from error
