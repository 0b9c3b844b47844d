"""What the benchmark's callers say to the dentist example."""

CONSENTS = ("Yes.", "Yes please.")
CALLS = [
    [
        "I'd like to book an appointment.",
        "A cleaning.",
        "Where do I park?",
        "{day} at ten in the morning.",
        "Actually make it two o'clock.",
        "Yes.",
        "How much is whitening?",
        "That's all.",
    ],
    [
        "I need a filling.",
        "What time do you close?",
        "Next {day} afternoon.",
        "The second one.",
        "No.",
        "Make it nine in the morning.",
        "Yes please.",
        "No thanks.",
    ],
]

OPENING, CLEANING, READ_BACK = [], ["I need a cleaning"], ["I need a cleaning on January 28 at 3"]
CHOICE, BIRTH = ["I need a cleaning on January 29 in the afternoon"], ["When is my appointment?"]
NUMBER = [*BIRTH, "May 1 1990"]
# What has been typed before the call, and an answer with a pause at each bar.
PAUSED = [
    (OPENING, "I need a|filling on Friday morning."),
    (OPENING, "I'd like to|cancel my appointment."),
    (OPENING, "Can I get a cleaning on|Thursday at four?"),
    (CLEANING, "Tuesday at|three."),
    (CLEANING, "How about next|Wednesday at nine?"),
    (CLEANING, "Friday at half past|ten."),
    (CLEANING, "Thursday between two and|four."),
    (CLEANING, "January the|twentieth at two."),
    (CLEANING, "Any time after|two on Friday."),
    (OPENING, "Hello I was hoping to|get a check up."),
    (CLEANING, "Could you do Monday around|eleven?"),
    (CLEANING, "Wednesday before|noon."),
    (READ_BACK, "Actually can we do|Friday instead?"),
    (CHOICE, "I'll take the|second one."),
    (READ_BACK, "Yes but|make it Friday."),
    (READ_BACK, "Yes that's fine|but make it four o'clock."),
    (READ_BACK, "No make it|Wednesday."),
    (BIRTH, "March fourteenth|nineteen eighty five."),
    (NUMBER, "two one two|five five five|zero one two three."),
    (NUMBER, "two one two five five five|zero one two three."),
]
