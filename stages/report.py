"""Draw the campaigns' figures."""

from cloudhabit.ops import layout
from cloudhabit.reports.campaign.report import write_report
from cloudhabit.terminal import plain_errors


def main() -> None:
    write_report(layout.PARTICLES, layout.REPORT)


if __name__ == "__main__":
    with plain_errors():
        main()
