"""Stand-ins for /sys and /proc."""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")


def add_card(root, address, identity, driver, files=None, kind="0x030000"):
    folder = root / "sys/bus/pci/devices" / address
    vendor, device = identity.split(":")
    write(folder, {"class": kind, "vendor": f"0x{vendor}", "device": f"0x{device}"} | (files or {}))
    if driver:
        target = root / "sys/bus/pci/drivers" / driver
        target.mkdir(parents=True, exist_ok=True)
        (folder / "driver").symlink_to(target)
    return folder
