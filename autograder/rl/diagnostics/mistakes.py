"""The mistakes that the diagnostics can name. Bugs that leave the same values share a name."""

from typing import NamedTuple


class Mistake(NamedTuple):
    """A kind of bug: its name, and where a student should look for it."""

    name: str
    hint: str


MALFORMED = Mistake(
    "Answers in the wrong form",
    "For B observations, `act` returns B ints and `value` B finite numbers, both of shape (B,). "
    "A nan means that training diverged, or took the standard deviation of one number.",
)
UNSTABLE = Mistake(
    "Training is unstable",
    "The values have run away, or the network has stopped telling states apart. Are gradients "
    "cleared before each step? Does the update move towards its target, and by a small amount? "
    "Is a critic's target built before the advantages are standardised?",
)

NOT_LEARNING = Mistake(
    "Rewards are not learnt",
    "These values have little to do with the rewards. Do updates start within the budget, and do "
    "they change the weights that `value` reads? Is each gradient used once, and then cleared? "
    "Are rewards stored as floats, and does `value` prepare an observation as training does?",
)
SAME_VALUE = Mistake(
    "Every state gets the same value",
    "Each prediction is pulled towards the targets of other rows. Subtracting a (B,) from a "
    "(B, 1) makes a (B, B), with no error. Or were the parts of a batch shuffled separately?",
)
WRONG_OBSERVATION = Mistake(
    "Rewards credited to the wrong observation",
    "The rewards went to the observation that ended the episode. Store a step before you move on "
    "to its next observation, and start each episode from the one that `reset` returns.",
)
LAST_REWARD_LOST = Mistake(
    "The last reward is lost",
    "A reward within an episode is learnt, but not one on its last step. Is that step stored? "
    "Termination removes the next state's value from the target, and nothing else.",
)
WRONG_SIGN = Mistake(
    "Values have the wrong sign",
    "These values are the rewards upside down. Look for a stray minus in the target or in `value`.",
)
NEVER_NEGATIVE = Mistake(
    "Values cannot be negative",
    "A negative value was taken for 0. Look for a ReLU or a sigmoid after the last layer, or a "
    "maximum that starts from 0.",
)
RESCALED = Mistake(
    "Rewards or returns are rescaled",
    "The values are in the right order, but too far apart. `value` must be in the reward's own "
    "units: standardise advantages only, clip no reward, and do not add up the actions' values.",
)
SHRUNK = Mistake(
    "Values are a fraction of the rewards",
    "Each value gets only part of the way. The first reward is not discounted, and a critic's "
    "target is the return, not the advantage. Rewards that were scaled down must be scaled back "
    "in `value`. If all that holds, the learning rate may be too low.",
)
PUSHED_UP = Mistake(
    "Every value is too high",
    "The values are the rewards plus a constant. Does the policy loss send a gradient into the "
    "critic, through an advantage that is not detached? Is a bonus added to the rewards?",
)

PAST_TERMINATION = Mistake(
    "Bootstraps past termination",
    "Something was added to the last reward of an episode. Nothing follows a terminated step, "
    "whatever it shows. Is the mask missing, the wrong way round, or made from `truncated`?",
)
BOTH_FLAGS = Mistake(
    "Truncation overrides termination",
    "An episode can terminate on the very step on which its time runs out. Which flag decides "
    "whether anything follows?",
)

GAMMA_IGNORED = Mistake(
    "Gamma is ignored",
    "Later rewards count almost in full. Is the discount missing, or is a number of your own used "
    "in place of the argument `gamma`?",
)
OVER_DISCOUNTED = Mistake(
    "Discounted too much",
    "Later rewards count for less than gamma says. Is it applied twice, or as 1 - gamma? The "
    "discount runs from the state that is valued, not from the start of the episode.",
)
NO_NEXT_VALUE = Mistake(
    "The next state's value does not arrive",
    "A reward is learnt where it is paid, but does not reach the states before. Does each row's "
    "target include its own next value, or its later rewards? Is a target network refreshed, "
    "many times within the budget?",
)
NEXT_VALUE_SUBTRACTED = Mistake(
    "The next state's value is subtracted",
    "A good next state lowers the value here. Check the signs and brackets of the TD error.",
)
OWN_VALUE = Mistake(
    "Bootstraps from the same state",
    "These values are as if each state led back to itself. Which observation goes into the "
    "target? Was one variable overwritten before the step was stored?",
)
MIXED_ROWS = Mistake(
    "Next values are mixed across the batch",
    "Every target got the same next value. Take the maximum over the actions of each row, not "
    "over the whole batch.",
)
MISALIGNED = Mistake(
    "Steps of an episode are mixed up",
    "One-step episodes are learnt, but in longer ones even the last state is wrong. Does the "
    "observation move on after each step? Is each return summed from its own step onwards, and "
    "put back in order? Does each flag belong to the step that it masks?",
)

ACT_EXPLORES = Mistake(
    "`act` still explores",
    "The same observation got different actions. Explore inside `train`; `act` gives the action "
    "that the agent holds best.",
)
NO_EXPLORATION = Mistake(
    "An action is never tried",
    "Training hardly ever took the best action, so it could not learn what that pays. Does the "
    "agent explore from the start, and can it draw every action, the last included?",
)
ACT_DISAGREES = Mistake(
    "`act` ignores what was learnt",
    "Training mostly took the best actions, yet `act` gives others. Check which network it asks, "
    "and that it takes the largest output of each row.",
)
PREFERS_WORSE = Mistake(
    "Learns to prefer worse actions",
    "Training tried the best actions, and then avoided them. An optimiser minimises: check the "
    "sign of the policy loss and of the advantage, the ratio's direction, and argmin for argmax.",
)
POLICY_NOT_LEARNING = Mistake(
    "Actions get no credit",
    "The agent does not learn which action earned the reward. Does the update use the action that "
    "was really taken, with that step's own advantage? Does its gradient reach the policy?",
)
VALUE_NOT_BEST = Mistake(
    "`value` is not that of the chosen action",
    "The agent chooses well, but expects less than it earns. With action values, a state is worth "
    "what its best action is.",
)

SHORT_SIGHTED = Mistake(
    "Takes the small reward now",
    "The agent does not credit an action with what it leads to. Is the policy judged by the next "
    "reward alone? Is the next state valued by its own best action, or by the one just taken?",
)
NEXT_ACTION_NOT_BEST = Mistake(
    "The target ignores the best next action",
    "The state before a choice is valued as if the agent then chose badly. Look for a mean or a "
    "minimum over the next actions, or a next action that is picked by the wrong state.",
)

TRUNCATION_TERMINATES = Mistake(
    "A time limit is taken for termination",
    "The values are as if nothing followed the last step. A truncated episode could have gone on, "
    "so its last target still includes the value of the final observation.",
)
STALE_FINAL = Mistake(
    "The wrong observation at a time limit",
    "A truncated step bootstraps from the observation before it. Use the one that `step` returned.",
)
ACROSS_RESET = Mistake(
    "Learns across a reset",
    "The next episode leaks into this one. After a time limit, bootstrap from the observation "
    "that `step` returned, not the one from `reset`, and let no sum of rewards run on.",
)
