"""The default stop words. They are indexed like any word; in a query they weigh a tenth."""

ENGLISH = """
a an the this that these those some any each every both few more most other such own same all
i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves
what which who whom whose when where why how
am is are was were be been being have has had having do does did doing
can could will would shall should may might must
and but or nor if then than because as while until so though although whether
of at by for with about against between among into onto through during before after above below
to from up down in out on off over under upon within without
again further once here there also no not only too very just now
i'm i've i'll i'd you're you've you'll you'd he'll he'd she'll she'd we're we've we'll we'd
they're they've they'll they'd isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't
didn't can't cannot couldn't won't wouldn't shouldn't mustn't
"""

CHINESE = """
的 地 得 了 着 过 吗 呢 吧 啊 呀 么 之 是 在 和 与 及 或 也 都 就 被 把 有 为 于 对 从 而 其 这 那
什么 什么样 怎么 怎样 怎么样 如何 为什么 为何 哪 哪个 哪些 哪里 哪儿 哪一 哪种
谁 何 何时 何处 多少 几
是否 请问 这个 那个 一个
"""
