"""Follow several targets, and give up on one that stays lost."""

import cv2
import footage

import cvcf

PATIENCE = 90  # Frames.
COLOURS = [(0, 255, 0), (255, 0, 255), (0, 255, 255), (255, 128, 0)]

path, boxes, output = footage.from_command_line(__doc__, "several_targets.mp4", several=True)
video = cv2.VideoCapture(path)
writer = footage.writer_like(video, output)

trackers = cvcf.MultiTracker("fast")
ok, frame = video.read()
frames_lost = {trackers.add(frame, box): 0 for box in boxes}

targets = {}
while True:
    ok, frame = video.read()
    if not ok:
        break
    targets = trackers.update(frame)
    for target_id, target in targets.items():
        frames_lost[target_id] = 0 if target.found else frames_lost[target_id] + 1
        if target.found:
            colour = COLOURS[target_id % len(COLOURS)]
            x, y, _, _ = target.box
            cv2.rectangle(frame, target.box, colour, 2)
            cv2.putText(frame, str(target_id), (x, y - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, 2)
        elif frames_lost[target_id] > PATIENCE:
            trackers.remove(target_id)
    writer.write(frame)

writer.release()
for target_id, target in targets.items():
    print(f"Last box of target {target_id}: {target.box}")
print(f"Wrote {output}")
